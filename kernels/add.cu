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

/// The same for `uchar4`, without the way through floats.
extern "C" __global__ void add_uchar4(int width, int height, cudaTextureObject_t a, cudaTextureObject_t b,
                                      cudaSurfaceObject_t result) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const uchar4 p = tex2D<uchar4>(a, x, y), q = tex2D<uchar4>(b, x, y);
    const auto sum = [](int p, int q) -> unsigned char { return min(p + q, 255); };
    surf2Dwrite(uchar4{sum(p.x, q.x), sum(p.y, q.y), sum(p.z, q.z), sum(p.w, q.w)}, result, x * sizeof(uchar4), y);
}
