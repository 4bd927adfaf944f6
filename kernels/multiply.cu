#include "texel.cuh"

__device__ unsigned char multiply_bytes(unsigned p, unsigned q) {
    return p * q / 255;
}

/// Multiplies two textures of any one format, channel by channel. Bytes give `a * b / 255`, rounded down.
extern "C" __global__ void multiply(int width, int height, int channels, int channel_bytes, cudaTextureObject_t a,
                                    cudaTextureObject_t b, cudaSurfaceObject_t result) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const auto times = [channel_bytes](float p, float q) {
        return channel_bytes == 1 ? multiply_bytes(rintf(p * 255.0f), rintf(q * 255.0f)) / 255.0f : p * q;
    };
    const float4 p = tex2D<float4>(a, x, y), q = tex2D<float4>(b, x, y);
    const float4 product = {times(p.x, q.x), times(p.y, q.y), times(p.z, q.z), times(p.w, q.w)};
    write_texel(product, result, x, y, channels, channel_bytes);
}

/// The same for `uchar4`, without the way through floats.
extern "C" __global__ void multiply_uchar4(int width, int height, cudaTextureObject_t a, cudaTextureObject_t b,
                                           cudaSurfaceObject_t result) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const uchar4 p = tex2D<uchar4>(a, x, y), q = tex2D<uchar4>(b, x, y);
    const uchar4 product = {multiply_bytes(p.x, q.x), multiply_bytes(p.y, q.y), multiply_bytes(p.z, q.z),
                            multiply_bytes(p.w, q.w)};
    surf2Dwrite(product, result, x * sizeof(uchar4), y);
}
