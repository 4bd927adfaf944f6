/// Blurs an image along one `axis`, which is (1, 0) or (0, 1). A launch along each makes a 2D blur.
///
/// `weights` has `radius + 1` entries: the centre's, then one for each distance. Edge pixels repeat outwards.
[shader("compute")]
[numthreads(16, 16, 1)]
void blur(uint2 thread : SV_DispatchThreadID, uniform int2 axis, uniform int radius,
          uniform StructuredBuffer<float> weights, uniform Texture2D<float4> color,
          uniform RWTexture2D<float4> blurred) {
    uint2 size;
    blurred.GetDimensions(size.x, size.y);
    if (any(thread >= size)) return;

    float4 sum = 0.0;
    for (int step = -radius; step <= radius; ++step) {
        sum += weights[abs(step)] * color[clamp(int2(thread) + step * axis, 0, int2(size) - 1)];
    }
    blurred[thread] = sum;
}
