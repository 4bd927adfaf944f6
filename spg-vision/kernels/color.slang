// Grey, the order of channels, and the type of samples.

import image;

// Whether blue comes first, as in OpenCV's own images.
[SpecializationConstant] const bool isBgr = false;

// A hexadecimal digit for each channel of the output, the first one lowest: a channel of the input, or OPAQUE.
[SpecializationConstant] const uint order = 0x3210;
static const uint OPAQUE = 4;

// BT.601's weights. Integers get OpenCV's fixed point, and so just its results.
uint luma(Format format, uint4 rgb) {
    if (format.isFloat) return format.encode(dot(format.decode(rgb).rgb, float3(0.299, 0.587, 0.114)));
    return (9798 * rgb.r + 19235 * rgb.g + 3735 * rgb.b + 16384) >> 15;
}

[numthreads(32, 8, 1)]
void gray(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    output.mapBits(thread, input, (uint4 pixel, int2 at) => uint4(luma(input.format, isBgr ? pixel.bgra : pixel)));
}

uint4 reordered(Format format, uint4 pixel) {
    uint4 result;
    [unroll] for (uint c = 0; c < 4; c++) {
        let source = (order >> 4 * c) & 0xf;
        result[c] = source == OPAQUE ? format.whiteBits : pixel[source];
    }
    return result;
}

[numthreads(32, 8, 1)]
void reorderChannels(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    output.mapBits(thread, input, (uint4 pixel, int2 at) => reordered(input.format, pixel));
}

[numthreads(32, 8, 1)]
void convert(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
             uniform float scale, uniform float offset) {
    output.map(thread, input, (float4 pixel) => fma(pixel, float4(scale), float4(offset)));
}
