import "../image";

static const uint ROWS_A_THREAD = 8;

/// Gives each pixel's x, y and z, or NaNs where it has no depth. A thread gives one of the three for a few rows.
[numthreads(256, 1, 1)]
void unproject(uint2 thread: SV_DispatchThreadID, uniform InputImage depth, uniform float unit, uniform float2 focal,
               uniform float2 centre, uniform RWStructuredBuffer<float> points) {
    const int column = thread.x / 3, axis = thread.x % 3;
    if (column >= depth.size.x) return;
    [unroll]
    for (uint item = 0; item < ROWS_A_THREAD; item++) {
        const int2 pixel = int2(column, min(thread.y * ROWS_A_THREAD + item, depth.size.y - 1));
        const float z = depth.load(pixel).x * unit;
        const float2 ray = (pixel - centre) / focal;
        const float coordinate = z * select(axis == 0, ray.x, select(axis == 1, ray.y, 1.0));
        points[pixel.y * depth.size.x * 3 + thread.x] = select(z > 0.0 && !isinf(z), coordinate, asfloat(0x7fc00000));
    }
}
