// Pointwise work on images, near the speed of a copy.
//
// A pixel a thread keeps too few bytes in flight to fill the memory bus. So each group takes a strip of four square
// tiles, and each thread works out its pixel of all four before it stores any.
module strip;

/// The side of a tile, and of the thread group that `fill` needs.
public static const uint TILE = 16;
static const uint TILES = 4;

/// Sets each pixel of `output` to `shade` of its position.
///
/// Launch a thread for every four pixels of a column. Any more do nothing.
public void fill<T : ITexelElement, Shade : IFunc<T, uint2>>(RWTexture2D<T> output, uint2 thread, Shade shade) {
    uint2 size;
    output.GetDimensions(size.x, size.y);
    const uint x = thread.x, top = thread.y / TILE * TILE * TILES + thread.y % TILE;
    if (x >= size.x || top >= size.y) return;

    // Rows past the edge repeat the last one, so that no branch keeps the loads apart.
    T pixels[TILES];
    [ForceUnroll]
    for (uint tile = 0; tile < TILES; ++tile) pixels[tile] = shade(uint2(x, min(top + tile * TILE, size.y - 1)));

    [ForceUnroll]
    for (uint tile = 0; tile < TILES; ++tile) {
        const uint y = top + tile * TILE;
        if (y < size.y) output[uint2(x, y)] = pixels[tile];
    }
}
