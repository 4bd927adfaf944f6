---Rounds down, to at least 1. The product is a float's, so that 10 times 0.7 is 7.
---@param side integer
---@param name string
---@param input ValueInput?
---@return integer length
---@return number step How many of the input's texels one of the output's spans.
local function scaled(side, name, input)
    local factor = slang.float(input or 0.5).value
    assert(factor >= 0 and factor < math.huge, "`" .. name .. "` must be a finite factor of 0 or more")
    -- A hair longer, so that rounding never takes a centre that lies on a border back across it.
    local step = math.min((1 + 2 ^ -22) / math.abs(factor), 2 * side)
    return math.max(1, math.floor(slang.float(side * factor).value)), step
end

---The built-in Scale: `Input`, `scaleX` and `scaleY` (0.5) in, `Output` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function scale(inputs, outputs)
    local input = inputs.Input
    assert(input.rank == 2, "`Input` must be a 2D texture")
    local width, step_x = scaled(input.shape[2], "scaleX", inputs.scaleX)
    local height, step_y = scaled(input.shape[1], "scaleY", inputs.scaleY)
    outputs.Output = slang.image(width, height, input.dtype)
    return slang.compute({
        bind = {
            slang.ParameterBlock(slang.float2(step_x, step_y)),
            slang.Texture2D(input),
            slang.RWTexture2D(outputs.Output),
        },
    })
end

-- The entry point for `uchar` and `uchar2`, which a shader reads as integers, is launched alike.
scale_uint = scale
