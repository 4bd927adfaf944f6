---`color` and `decay` (0.9) in; `history` out, which is also what the next frame fades.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function trail(inputs, outputs)
    local color, decay = inputs.color, slang.float(inputs.decay or 0.9)
    assert(color.rank == 2 and color.dtype == slang.uchar4, "`color` must be a 2D uchar4 texture")
    assert(decay.value >= 0 and decay.value <= 1, "`decay` must be from 0 to 1")
    local height, width = color.shape[1], color.shape[2]
    outputs.history = slang.image(width, height, slang.uchar4, slang.stateful)
    return slang.compute({
        bind = {
            slang.ParameterBlock(decay),
            slang.Texture2D(color),
            slang.RWTexture2D(outputs.history),
        },
        grid = { math.ceil(width / 16), math.ceil(height / 64) }, -- a thread takes four rows
    })
end
