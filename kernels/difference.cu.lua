---`current` and `previous` in, `change` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function difference(inputs, outputs)
    local current, previous = inputs.current, inputs.previous
    assert(current.rank == 2 and current.dtype == cuda.uchar4, "`current` must be a 2D uchar4 texture")
    assert(previous.rank == 2 and previous.dtype == cuda.uchar4, "`previous` must be a 2D uchar4 texture")
    local height, width = current.shape[1], current.shape[2]
    assert(previous.shape[1] == height and previous.shape[2] == width, "`current` and `previous` must have one size")
    outputs.change = cuda.image(width, height, cuda.uchar4)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.TextureObject(current),
            cuda.TextureObject(previous),
            cuda.SurfaceObject(outputs.change),
        },
    })
end
