// Writing a texture whose format is known only at launch.
//
// `tex2D<float4>` reads any format, bytes as 0..1. A surface converts nothing, so the way back is spelt out here.
#pragma once

#include <cuda_fp16.h>

template <class One, class Two, class Four, class Encode>
__device__ void write_channels(float4 value, cudaSurfaceObject_t surface, int x, int y, int channels, Encode encode) {
    const Four stored = {encode(value.x), encode(value.y), encode(value.z), encode(value.w)};
    switch (channels) {
        case 1: return surf2Dwrite(stored.x, surface, x * sizeof(One), y);
        case 2: return surf2Dwrite(Two{stored.x, stored.y}, surface, x * sizeof(Two), y);
        default: return surf2Dwrite(stored, surface, x * sizeof(Four), y);
    }
}

/// Writes a texel whose channels are bytes, halves or floats as `channel_bytes` is 1, 2 or 4. Three are held as four.
__device__ inline void write_texel(float4 value, cudaSurfaceObject_t surface, int x, int y, int channels,
                                   int channel_bytes) {
    const auto to_byte = [](float v) -> unsigned char { return __float2uint_rn(__saturatef(v) * 255.0f); };
    const auto to_half = [](float v) -> unsigned short { return __half_as_ushort(__float2half(v)); };
    const auto to_float = [](float v) -> float { return v; };
    switch (channel_bytes) {
        case 1: return write_channels<unsigned char, uchar2, uchar4>(value, surface, x, y, channels, to_byte);
        case 2: return write_channels<unsigned short, ushort2, ushort4>(value, surface, x, y, channels, to_half);
        default: return write_channels<float, float2, float4>(value, surface, x, y, channels, to_float);
    }
}
