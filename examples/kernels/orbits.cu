/// A light, and the way that it came since the last frame. Positions are in pixels.
struct Light {
    float2 from;
    float2 to;
    float3 color;
};

/// Draws each light as a streak of this `radius`, on black.
extern "C" __global__ void draw_lights(int width, int height, float radius, int count, const Light* lights,
                                       cudaSurfaceObject_t picture) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float3 sum = {};
    for (int index = 0; index < count; ++index) {
        const Light& light = lights[index];
        const float2 path = {light.to.x - light.from.x, light.to.y - light.from.y};
        const float2 here = {x - light.from.x, y - light.from.y};
        const float along = __saturatef((here.x * path.x + here.y * path.y) / (path.x * path.x + path.y * path.y));
        const float2 off = {here.x - along * path.x, here.y - along * path.y};
        const float cover = __saturatef(radius + 0.5f - sqrtf(off.x * off.x + off.y * off.y));
        sum = {sum.x + cover * light.color.x, sum.y + cover * light.color.y, sum.z + cover * light.color.z};
    }
    const auto to_byte = [](float v) -> unsigned char { return __float2uint_rn(__saturatef(v) * 255.0f); };
    surf2Dwrite(uchar4{to_byte(sum.x), to_byte(sum.y), to_byte(sum.z), 255}, picture, x * sizeof(uchar4), y);
}
