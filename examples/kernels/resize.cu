/// Resizes an image to `width` by `height`. The texture unit does the work: bind `photo` with a linear sampler and
/// normalised coordinates.
extern "C" __global__ void resize(int width, int height, cudaTextureObject_t photo, cudaSurfaceObject_t resized) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // Reading `float4` is what makes spg bind the bytes as 0..1, and what allows the filter.
    const float4 pixel = tex2D<float4>(photo, (x + 0.5f) / width, (y + 0.5f) / height);
    const auto to_byte = [](float v) -> unsigned char { return __float2uint_rn(v * 255.0f); };
    const uchar4 bytes = {to_byte(pixel.x), to_byte(pixel.y), to_byte(pixel.z), to_byte(pixel.w)};
    surf2Dwrite(bytes, resized, x * sizeof(uchar4), y);
}
