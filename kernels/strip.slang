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
    if (x >= size.x) return;

    // The bottom edge goes its own way, so that no branch keeps the loads of a whole strip apart.
    if (top + (TILES - 1) * TILE >= size.y) {
        for (uint y = top; y < size.y; y += TILE) output[uint2(x, y)] = shade(uint2(x, y));
        return;
    }
    T pixels[TILES];
    [ForceUnroll]
    for (uint tile = 0; tile < TILES; ++tile) pixels[tile] = shade(uint2(x, top + tile * TILE));
    [ForceUnroll]
    for (uint tile = 0; tile < TILES; ++tile) output[uint2(x, top + tile * TILE)] = pixels[tile];
}
