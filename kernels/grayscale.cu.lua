---`color` in, `gray` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function grayscale(inputs, outputs)
    local color = inputs.color
    assert(color.rank == 2 and color.dtype == cuda.uchar4, "`color` must be a 2D uchar4 texture")
    local height, width = color.shape[1], color.shape[2]
    outputs.gray = cuda.image(width, height, cuda.uchar4)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.TextureObject(color),
            cuda.SurfaceObject(outputs.gray),
        },
    })
end
