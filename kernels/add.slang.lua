---The built-in Add: `A` and `B` in, `Result` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function add(inputs, outputs)
    local a, b = inputs.A, inputs.B
    assert(a.rank == 2, "`A` must be a 2D texture")
    assert(b.rank == 2 and b.dtype == a.dtype, "`B` must be a 2D texture of the same dtype as `A`")
    local height, width = a.shape[1], a.shape[2]
    assert(b.shape[1] == height and b.shape[2] == width, "`A` and `B` must have one size")
    outputs.Result = slang.image(width, height, a.dtype)
    return slang.compute({
        bind = {
            slang.Texture2D(a),
            slang.Texture2D(b),
            slang.RWTexture2D(outputs.Result),
        },
        grid = { math.ceil(width / 16), math.ceil(height / 64) }, -- a thread takes four rows
    })
end

-- The entry point for `uchar` and `uchar2`, which a shader reads as integers, is launched alike.
add_uint = add
