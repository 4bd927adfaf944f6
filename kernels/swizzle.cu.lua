-- The channels of each format, and the bytes of a channel. Three channels are held as four.
local FORMATS = {
    [cuda.uchar] = { 1, 1 }, [cuda.uchar2] = { 2, 1 }, [cuda.uchar4] = { 4, 1 },
    [cuda.half] = { 1, 2 }, [cuda.half2] = { 2, 2 }, [cuda.half4] = { 4, 2 },
    [cuda.float] = { 1, 4 }, [cuda.float2] = { 2, 4 }, [cuda.float3] = { 4, 4 }, [cuda.float4] = { 4, 4 },
}

-- The kernel's numbers for what a channel gets: one of the input's four, zero or one.
local ZERO = 4
local SOURCES = { x = 0, y = 1, z = 2, w = 3, ["0"] = ZERO, ["1"] = 5 }

---@param pattern string
---@param dtype Dtype
---@return Constant
local function sources(pattern, dtype)
    local channels = tonumber(dtype.name:sub(-1)) or 1
    assert(type(pattern) == "string" and #pattern >= channels and #pattern <= 4,
        "`swizzle` must have a letter for each of the texture's " .. channels .. " channels")
    local chosen = { ZERO, ZERO, ZERO, ZERO }
    for index = 1, #pattern do
        local source = assert(SOURCES[pattern:sub(index, index):lower()], "`swizzle` takes x, y, z, w, 0 and 1")
        chosen[index] = (source < channels or source > ZERO) and source or ZERO
    end
    return cuda.uint4(chosen)
end

---The built-in Swizzle: `Input` and `swizzle` ("xyzw") in, `Output` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function swizzle(inputs, outputs)
    local input = inputs.Input
    local format = input.rank == 2 and FORMATS[input.dtype]
    assert(format, "`Input` must be a 2D texture of bytes, halves or floats")
    local chosen = cuda.static(sources, inputs.swizzle and inputs.swizzle.value or "xyzw", input.dtype)
    local height, width = input.shape[1], input.shape[2]
    outputs.Output = cuda.image(width, height, input.dtype)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.int(format[1]),
            cuda.int(format[2]),
            chosen,
            cuda.TextureObject(input),
            cuda.SurfaceObject(outputs.Output),
        },
    })
end
