---The lidar composite `cloud`, `bins` (64), `max_range` (100), `width` (512) and `height` (256) in; `chart` out.
---@param inputs Inputs
---@param outputs Outputs
---@return Launch
function histogram(inputs, outputs)
    local cloud = inputs.cloud
    assert(cloud.isComposite, "`cloud` must be a lidar's composite")
    local coordinates, counts = cloud.tensors.Coordinates, cloud.tensors.Counts
    assert(coordinates.rank == 2 and coordinates.shape[1] == 3, "`Coordinates` must be shaped {3, capacity}")
    assert(counts.shape[1] ~= 0, "`Counts` must hold the number of valid points")
    local bins, max_range = slang.int(inputs.bins or 64), slang.float(inputs.max_range or 100)
    assert(bins.value >= 1 and bins.value <= 1024, "`bins` must be from 1 to 1024")
    assert(max_range.value > 0 and max_range.value < math.huge, "`max_range` must be a finite distance over 0")
    local width, height = slang.int(inputs.width or 512), slang.int(inputs.height or 256)
    outputs.chart = slang.image(width.value, height.value, slang.uchar4)
    return slang.compute({
        bind = {
            slang.ParameterBlock(bins, max_range, slang.int(coordinates.shape[2])),
            slang.StructuredBuffer(coordinates),
            slang.StructuredBuffer(counts),
            slang.RWTexture2D(outputs.chart),
        },
        grid = { math.ceil(width.value * height.value / 2 ^ 21) }, -- each group counts, then draws its pixels
    })
end
