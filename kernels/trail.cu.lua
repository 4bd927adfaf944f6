---`color` and `decay` (0.9) in; `history` out, which is also what the next frame fades.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function trail(inputs, outputs)
    local color, decay = inputs.color, cuda.float(inputs.decay or 0.9)
    assert(color.rank == 2 and color.dtype == cuda.uchar4, "`color` must be a 2D uchar4 texture")
    assert(decay.value >= 0 and decay.value <= 1, "`decay` must be from 0 to 1")
    local height, width = color.shape[1], color.shape[2]
    outputs.history = cuda.image(width, height, cuda.uchar4, cuda.stateful)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            decay,
            cuda.TextureObject(color),
            cuda.SurfaceObject(outputs.history),
        },
    })
end
