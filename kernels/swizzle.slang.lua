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
    return slang.uint4(chosen)
end

---The built-in Swizzle: `Input` and `swizzle` ("xyzw") in, `Output` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function swizzle(inputs, outputs)
    local input = inputs.Input
    assert(input.rank == 2, "`Input` must be a 2D texture")
    local chosen = slang.static(sources, inputs.swizzle and inputs.swizzle.value or "xyzw", input.dtype)
    local height, width = input.shape[1], input.shape[2]
    outputs.Output = slang.image(width, height, input.dtype)
    return slang.compute({
        bind = {
            slang.ParameterBlock(chosen),
            slang.Texture2D(input),
            slang.RWTexture2D(outputs.Output),
        },
        grid = { math.ceil(width / 16), math.ceil(height / 64) }, -- a thread takes four rows
    })
end

-- The entry point for `uchar` and `uchar2`, which a shader reads as integers, is launched alike.
swizzle_uint = swizzle
