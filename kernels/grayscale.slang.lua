---`color` in, `gray` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function grayscale(inputs, outputs)
    local color = inputs.color
    assert(color.rank == 2 and color.dtype == slang.uchar4, "`color` must be a 2D uchar4 texture")
    local height, width = color.shape[1], color.shape[2]
    outputs.gray = slang.image(width, height, slang.uchar4)
    return slang.compute({
        bind = {
            slang.Texture2D(color),
            slang.RWTexture2D(outputs.gray),
        },
        grid = { math.ceil(width / 16), math.ceil(height / 64) }, -- a thread takes four rows
    })
end
