-- The channels of each format, and the bytes of a channel. Three channels are held as four.
local FORMATS = {
    [cuda.uchar] = { 1, 1 }, [cuda.uchar2] = { 2, 1 }, [cuda.uchar4] = { 4, 1 },
    [cuda.half] = { 1, 2 }, [cuda.half2] = { 2, 2 }, [cuda.half4] = { 4, 2 },
    [cuda.float] = { 1, 4 }, [cuda.float2] = { 2, 4 }, [cuda.float3] = { 4, 4 }, [cuda.float4] = { 4, 4 },
}

---Rounds down, to at least 1. The product is a float's, so that 10 times 0.7 is 7.
---@param side integer
---@param name string
---@param input ValueInput?
---@return integer length
---@return number step How many of the input's texels one of the output's spans.
local function scaled(side, name, input)
    local factor = cuda.float(input or 0.5).value
    assert(factor >= 0 and factor < math.huge, "`" .. name .. "` must be a finite factor of 0 or more")
    -- A hair longer, so that rounding never takes a centre that lies on a border back across it.
    local step = math.min((1 + 2 ^ -22) / math.abs(factor), 2 * side)
    return math.max(1, math.floor(cuda.float(side * factor).value)), step
end

---The built-in Scale: `Input`, `scaleX` and `scaleY` (0.5) in, `Output` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function scale(inputs, outputs)
    local input = inputs.Input
    local format = input.rank == 2 and FORMATS[input.dtype]
    assert(format, "`Input` must be a 2D texture of bytes, halves or floats")
    local width, step_x = scaled(input.shape[2], "scaleX", inputs.scaleX)
    local height, step_y = scaled(input.shape[1], "scaleY", inputs.scaleY)
    outputs.Output = cuda.image(width, height, input.dtype)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.int(format[1]),
            cuda.int(format[2]),
            cuda.float2(step_x, step_y),
            cuda.TextureObject(input),
            cuda.SurfaceObject(outputs.Output),
        },
    })
end
