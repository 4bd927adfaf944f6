---`current` and `previous` in, `change` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function difference(inputs, outputs)
    local current, previous = inputs.current, inputs.previous
    assert(current.rank == 2 and current.dtype == slang.uchar4, "`current` must be a 2D uchar4 texture")
    assert(previous.rank == 2 and previous.dtype == slang.uchar4, "`previous` must be a 2D uchar4 texture")
    local height, width = current.shape[1], current.shape[2]
    assert(previous.shape[1] == height and previous.shape[2] == width, "`current` and `previous` must have one size")
    outputs.change = slang.image(width, height, slang.uchar4)
    return slang.compute({
        bind = {
            slang.Texture2D(current),
            slang.Texture2D(previous),
            slang.RWTexture2D(outputs.change),
        },
        grid = { math.ceil(width / 16), math.ceil(height / 64) }, -- a thread takes four rows
    })
end
