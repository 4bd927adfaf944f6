import "../image";

/// Gives each pixel's x, y and z, with a thread for each of these numbers. They are NaN where it has no depth.
[numthreads(256, 1, 1)]
void unproject(uint2 thread: SV_DispatchThreadID, uniform InputImage depth, uniform float unit, uniform float2 focal,
               uniform float2 centre, uniform RWStructuredBuffer<float> points) {
    const int2 pixel = int2(thread.x / 3, thread.y);
    if (pixel.x >= depth.size.x) return;
    const float z = depth.load(pixel).x * unit;
    const float2 across = (pixel - centre) * z / focal;
    const float coordinate = thread.x % 3 == 0 ? across.x : thread.x % 3 == 1 ? across.y : z;
    const bool isValid = z > 0.0 && !isinf(z);
    points[thread.y * depth.size.x * 3 + thread.x] = isValid ? coordinate : asfloat(0x7fc00000);
}
