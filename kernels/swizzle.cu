#include "texel.cuh"
#include "wide.cuh"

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

/// The same for `uchar4` at the speed of a copy, with a thread for every four pixels of a row.
extern "C" __global__ void swizzle_wide(int width, int height, uint4 sources, cudaSurfaceObject_t input,
                                        cudaSurfaceObject_t output) {
    // `__byte_perm` picks each byte from two words by a hex digit: 0 to 3 are the pixel's, 4 is 0x00 and 5 is 0xff.
    const unsigned digits = sources.x | sources.y << 4 | sources.z << 8 | sources.w << 12;
    const auto rearrange = [digits](uchar4 pixel) {
        unsigned word;
        memcpy(&word, &pixel, sizeof word);
        word = __byte_perm(word, 0xff00, digits);
        memcpy(&pixel, &word, sizeof pixel);
        return pixel;
    };
    map_wide(width, height, rearrange, output, input);
}
