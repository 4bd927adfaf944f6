constexpr float TURN = 6.2831853f;

/// Draws `count` lights on tilted orbits round the picture's centre, as they stand at `time`.
extern "C" __global__ void orbits(int width, int height, int count, float time, cudaSurfaceObject_t picture) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // From the centre, in half-heights.
    const float u = (2 * x + 1 - width) / float(height), v = (2 * y + 1 - height) / float(height);
    float3 color = {};
    for (int light = 0; light < count; ++light) {
        const float place = light / float(count);
        const float radius = 0.3f + 0.62f * place;
        const float angle = time / sqrtf(radius) + 2.4f * light;
        const float along = radius * __cosf(angle), across = radius * __sinf(angle);
        const float dx = u - along, dy = v - (0.8f * across - 0.25f * along);
        const float brightness = __saturatef(2.0f - (dx * dx + dy * dy) / 0.0006f);
        color.x += brightness * (0.6f + 0.4f * __cosf(TURN * place));
        color.y += brightness * (0.6f + 0.4f * __cosf(TURN * (place - 0.33f)));
        color.z += brightness * (0.6f + 0.4f * __cosf(TURN * (place - 0.67f)));
    }
    const auto to_byte = [](float v) -> unsigned char { return __float2uint_rn(__saturatef(v) * 255.0f); };
    surf2Dwrite(uchar4{to_byte(color.x), to_byte(color.y), to_byte(color.z), 255}, picture, x * sizeof(uchar4), y);
}
