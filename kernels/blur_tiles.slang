// The blur of `blur.slang` in one launch, for a small radius.

/// A group makes a tile of this width. It has a thread for each row that the tile's pixels reach.
static const int TILE_WIDTH = 16;
static const int REACHED_ROWS = 96;

/// A multiple of 3 up to 12, so that the threads share the tile evenly.
[SpecializationConstant] const int radius = 3;

typealias Line = float4[TILE_WIDTH + 24];

// The odd length puts neighbouring rows in different banks.
groupshared float4 across[REACHED_ROWS][TILE_WIDTH + 1];

/// Replaces the first `count` pixels of a line with their blurred neighbours `radius` further on.
void blend(inout Line line, int count, float weights[13]) {
    [unroll] for (int i = 0; i < count; ++i) {
        line[i] *= weights[radius];
        [unroll] for (int tap = 1; tap <= 2 * radius; ++tap) line[i] += weights[abs(tap - radius)] * line[i + tap];
    }
}

/// Blurs an image along both axes. Edge pixels repeat outwards.
///
/// `weights` has `radius + 1` entries: the centre's, then one for each distance. A tile has `REACHED_ROWS - 2 * radius`
/// rows. Each thread keeps a line of pixels in registers, so that it reads each once for all the results that need it.
[shader("compute")]
[numthreads(REACHED_ROWS, 1, 1)]
void blur_tiles(uint2 group : SV_GroupID, uint thread : SV_GroupIndex, uniform StructuredBuffer<float> weights,
                uniform Texture2D<float4> color, uniform RWTexture2D<float4> blurred) {
    int2 size;
    blurred.GetDimensions(size.x, size.y);
    const int tileHeight = REACHED_ROWS - 2 * radius;
    const int run = tileHeight * TILE_WIDTH / REACHED_ROWS;
    const int2 corner = int2(group) * int2(TILE_WIDTH, tileHeight);
    float kept[13];
    [unroll] for (int i = 0; i <= radius; ++i) kept[i] = weights[i];

    // Along a row.
    Line line;
    [unroll] for (int i = 0; i < TILE_WIDTH + 2 * radius; ++i) {
        line[i] = color[clamp(corner + int2(i, thread) - radius, 0, size - 1)];
    }
    blend(line, TILE_WIDTH, kept);
    [unroll] for (int i = 0; i < TILE_WIDTH; ++i) across[thread][i] = line[i];
    GroupMemoryBarrierWithGroupSync();

    // Down a part of a column.
    const uint2 first = uint2(thread % TILE_WIDTH, thread / TILE_WIDTH * run);
    [unroll] for (int i = 0; i < run + 2 * radius; ++i) line[i] = across[first.y + i][first.x];
    blend(line, run, kept);
    [unroll] for (int i = 0; i < run; ++i) {
        const int2 at = corner + int2(first) + int2(0, i);
        if (all(at < size)) blurred[at] = line[i];
    }
}
