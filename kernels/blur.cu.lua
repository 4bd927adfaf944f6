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
    return cuda.array(weights, cuda.float)
end

---One pass: `color`, `sigma` (2) and `axis` (1, 0) in, `blurred` out. A second node along (0, 1) makes a 2D blur.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function blur(inputs, outputs)
    local color, sigma = inputs.color, cuda.float(inputs.sigma or 2).value
    assert(color.rank == 2 and color.dtype == cuda.uchar4, "`color` must be a 2D uchar4 texture")
    assert(sigma >= 0 and sigma <= 1000, "`sigma` must be from 0 to 1000")
    local radius = math.ceil(3 * sigma)
    local weights = cuda.static(gaussian, sigma, radius)
    local height, width = color.shape[1], color.shape[2]
    outputs.blurred = cuda.image(width, height, cuda.uchar4)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.int2(inputs.axis or { 1, 0 }),
            cuda.int(radius),
            weights,
            cuda.TextureObject(color),
            cuda.SurfaceObject(outputs.blurred),
        },
    })
end
