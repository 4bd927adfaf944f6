/// Blurs a `uchar4` image along one `axis`, which is (1, 0) or (0, 1). A launch along each makes a 2D blur.
///
/// `weights` has `radius + 1` entries: the centre's, then one for each distance. Edge pixels repeat outwards.
extern "C" __global__ void blur(int width, int height, int2 axis, int radius, const float* weights,
                                cudaTextureObject_t color, cudaSurfaceObject_t blurred) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float4 sum = {};
    for (int step = -radius; step <= radius; ++step) {
        // The texture clamps its coordinates, and gives bytes as 0..1.
        const float4 pixel = tex2D<float4>(color, x + step * axis.x, y + step * axis.y);
        const float weight = weights[abs(step)];
        sum = {sum.x + weight * pixel.x, sum.y + weight * pixel.y, sum.z + weight * pixel.z, sum.w + weight * pixel.w};
    }
    const auto to_byte = [](float v) -> unsigned char { return __float2uint_rn(__saturatef(v) * 255.0f); };
    surf2Dwrite(uchar4{to_byte(sum.x), to_byte(sum.y), to_byte(sum.z), to_byte(sum.w)}, blurred, x * sizeof(uchar4), y);
}
