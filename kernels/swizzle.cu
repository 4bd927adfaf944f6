#include "texel.cuh"

/// Rearranges the channels of a texture of any format.
///
/// Each of `sources` says what one channel gets: 0 to 3 for the input's x to w, 4 for zero, and 5 for one.
extern "C" __global__ void swizzle(int width, int height, int channels, int channel_bytes, uint4 sources,
                                   cudaTextureObject_t input, cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const float4 texel = tex2D<float4>(input, x, y);
    const auto pick = [texel](unsigned source) {
        switch (source) {
            case 0: return texel.x;
            case 1: return texel.y;
            case 2: return texel.z;
            case 3: return texel.w;
            case 4: return 0.0f;
            default: return 1.0f;
        }
    };
    const float4 picked = {pick(sources.x), pick(sources.y), pick(sources.z), pick(sources.w)};
    write_texel(picked, output, x, y, channels, channel_bytes);
}

/// The same for `uchar4`, without the way through floats.
extern "C" __global__ void swizzle_uchar4(int width, int height, uint4 sources, cudaTextureObject_t input,
                                          cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // `__byte_perm` picks each byte from two words by a hex digit: 0 to 3 are the pixel's, 4 is 0x00 and 5 is 0xff.
    const unsigned digits = sources.x | sources.y << 4 | sources.z << 8 | sources.w << 12;
    const uchar4 texel = tex2D<uchar4>(input, x, y);
    const unsigned pixel = texel.x | texel.y << 8 | texel.z << 16 | texel.w << 24;
    surf2Dwrite(__byte_perm(pixel, 0xff00, digits), output, x * sizeof(uchar4), y);
}
