-- The channels of each format, and the bytes of a channel. Three channels are held as four.
local FORMATS = {
    [cuda.uchar] = { 1, 1 }, [cuda.uchar2] = { 2, 1 }, [cuda.uchar4] = { 4, 1 },
    [cuda.half] = { 1, 2 }, [cuda.half2] = { 2, 2 }, [cuda.half4] = { 4, 2 },
    [cuda.float] = { 1, 4 }, [cuda.float2] = { 2, 4 }, [cuda.float3] = { 4, 4 }, [cuda.float4] = { 4, 4 },
}

---The built-in Add: `A` and `B` in, `Result` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function add(inputs, outputs)
    local a, b = inputs.A, inputs.B
    local format = assert(a.rank == 2 and FORMATS[a.dtype], "`A` must be a 2D texture of bytes, halves or floats")
    assert(b.rank == 2 and b.dtype == a.dtype, "`B` must be a 2D texture of the same dtype as `A`")
    local height, width = a.shape[1], a.shape[2]
    assert(b.shape[1] == height and b.shape[2] == width, "`A` and `B` must have one size")
    outputs.Result = cuda.image(width, height, a.dtype)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.int(format[1]),
            cuda.int(format[2]),
            cuda.TextureObject(a),
            cuda.TextureObject(b),
            cuda.SurfaceObject(outputs.Result),
        },
    })
end
