---The weight at each distance up to `radius`, scaled so that both sides and the centre add up to 1.
---@param sigma number
---@param radius integer
---@return Array
local function gaussian(sigma, radius)
    local weights, side = { 1 }, 0
    for distance = 1, radius do
        weights[distance + 1] = math.exp(-distance * distance / (2 * sigma * sigma))
        side = side + weights[distance + 1]
    end
    for index = 1, #weights do
        weights[index] = weights[index] / (1 + 2 * side)
    end
    return slang.array(weights, slang.float)
end

---One pass: `color`, `sigma` (2) and `axis` (1, 0) in, `blurred` out. A second node along (0, 1) makes a 2D blur.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function blur(inputs, outputs)
    local color, sigma = inputs.color, slang.float(inputs.sigma or 2).value
    assert(color.rank == 2 and color.dtype == slang.uchar4, "`color` must be a 2D uchar4 texture")
    assert(sigma >= 0 and sigma <= 1000, "`sigma` must be from 0 to 1000")
    local radius = math.ceil(3 * sigma)
    local weights = slang.static(gaussian, sigma, radius)
    local height, width = color.shape[1], color.shape[2]
    outputs.blurred = slang.image(width, height, slang.uchar4)
    return slang.compute({
        bind = {
            slang.ParameterBlock(slang.int2(inputs.axis or { 1, 0 }), slang.int(radius)),
            slang.StructuredBuffer(weights),
            slang.Texture2D(color),
            slang.RWTexture2D(outputs.blurred),
        },
    })
end
