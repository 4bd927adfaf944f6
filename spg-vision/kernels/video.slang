// Between YUV and RGB.

import image;
import yuv;

[numthreads(32, 8, 1)]
void toRgb(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
           uniform YuvToRgb weights) {
    let at = output.runOf(thread);
    if (!output.contains(at)) return;
    let length = output.format.runLength;
    let yuv = YuvFrame(input, 0, output.size.y).load(at, length);
    Run run = {};
    [unroll] for (uint i = 0; i < length; i++) run[i] = uint4(weights.apply(yuv[i]), 255);
    output.storeRun(at, length, run);
}

// `weights.w` is what is added.
uint4 weigh(uint4 rgb, int4 weights) {
    let sum = int(rgb.r) * weights.r + int(rgb.g) * weights.g + int(rgb.b) * weights.b + weights.w;
    return uint4(min(sum >> FRACTION_BITS, 255));
}

// A thread takes two rows of two or four pixels. As in OpenCV, each 2×2 gets the chroma of its top left pixel.
[numthreads(32, 8, 1)]
void toNv12(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
            uniform int4 y, uniform int4 u, uniform int4 v) {
    let length = max(output.format.runLength, 2);
    let at = int2(thread.x * length, thread.y * 2);
    if (!input.contains(at)) return;
    let upper = input.loadRun(at, length);
    let lower = input.loadRun(at + int2(0, 1), length);
    Run upperLuma = {}, lowerLuma = {}, chroma = {};
    [unroll] for (uint i = 0; i < length; i++) {
        upperLuma[i] = weigh(upper[i], y);
        lowerLuma[i] = weigh(lower[i], y);
        chroma[i] = weigh(upper[i & ~1], i % 2 == 0 ? u : v);
    }
    output.storeRun(at, length, upperLuma);
    output.storeRun(at + int2(0, 1), length, lowerLuma);
    output.storeRun(int2(at.x, input.size.y + thread.y), length, chroma);
}
