#include "texel.cuh"

/// Resizes a texture of any format to `width` by `height`, by nearest neighbour.
extern "C" __global__ void scale(int width, int height, int channels, int channel_bytes, int input_width,
                                 int input_height, cudaTextureObject_t input, cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // In integers, since a float ratio picks the wrong texel at some sizes.
    const int input_x = size_t(x) * input_width / width;
    const int input_y = size_t(y) * input_height / height;
    write_texel(tex2D<float4>(input, input_x, input_y), output, x, y, channels, channel_bytes);
}
