#include "texel.cuh"

/// Fills `width` by `height` texels of any format with the input's texel under the centre of each.
///
/// One texel of the output spans `step` of the input's.
extern "C" __global__ void scale(int width, int height, int channels, int channel_bytes, float2 step,
                                 cudaTextureObject_t input, cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // The texture clamps what lies past its edge.
    const float4 texel = tex2D<float4>(input, floorf((x + 0.5f) * step.x), floorf((y + 0.5f) * step.y));
    write_texel(texel, output, x, y, channels, channel_bytes);
}

/// Resizes a texture of any format to `width` by `height`, with the input's texel under the corner of each.
extern "C" __global__ void resize(int width, int height, int channels, int channel_bytes, int input_width,
                                  int input_height, cudaTextureObject_t input, cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // In integers, since a float ratio picks the wrong texel at some sizes.
    const int input_x = size_t(x) * input_width / width;
    const int input_y = size_t(y) * input_height / height;
    write_texel(tex2D<float4>(input, input_x, input_y), output, x, y, channels, channel_bytes);
}
