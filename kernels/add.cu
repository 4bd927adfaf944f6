#include "texel.cuh"

/// Adds two textures of any one format, channel by channel. Bytes saturate.
extern "C" __global__ void add(int width, int height, int channels, int channel_bytes, cudaTextureObject_t a,
                               cudaTextureObject_t b, cudaSurfaceObject_t result) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const float4 p = tex2D<float4>(a, x, y), q = tex2D<float4>(b, x, y);
    write_texel({p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w}, result, x, y, channels, channel_bytes);
}
