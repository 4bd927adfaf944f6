function busy(inputs, outputs)
    local height, width = inputs.color.shape[1], inputs.color.shape[2]
    outputs.copy = cuda.image(width, height, cuda.uchar4)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.int(inputs.rounds),
            cuda.TextureObject(inputs.color),
            cuda.SurfaceObject(outputs.copy),
        },
    })
end
