// Pointwise work on images, near the speed of a copy.
//
// A pixel a thread keeps too few bytes in flight to fill the memory bus, so each thread takes a strip of rows and
// works them all out before it stores any.
module strip;

static const uint ROWS = 4;

/// Sets each pixel of `output` to `shade` of its position.
///
/// Launch a thread for every four pixels of a column. Any more do nothing.
public void fill<T : ITexelElement, Shade : IFunc<T, uint2>>(RWTexture2D<T> output, uint2 thread, Shade shade) {
    uint2 size;
    output.GetDimensions(size.x, size.y);
    const uint2 top = uint2(thread.x, thread.y * ROWS);
    if (any(top >= size)) return;

    // Rows past the edge repeat the last one, so that no branch keeps the loads apart.
    T pixels[ROWS];
    [ForceUnroll]
    for (uint row = 0; row < ROWS; ++row) pixels[row] = shade(uint2(top.x, min(top.y + row, size.y - 1)));

    [ForceUnroll]
    for (uint row = 0; row < ROWS; ++row) {
        if (top.y + row < size.y) output[top + uint2(0, row)] = pixels[row];
    }
}
