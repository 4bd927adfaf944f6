// Grey, the order of channels, and the type of samples.

import image;

// Whether red and blue are the other way round, as OpenCV keeps them.
[SpecializationConstant] const bool isBgr = false;

// BT.601's weights. Integers get OpenCV's fixed point, and so just its results.
float luma(float3 rgb, bool isFloat) {
    if (isFloat) return dot(rgb, float3(0.299, 0.587, 0.114));
    let weighted = uint3(rgb) * uint3(9798, 19235, 3735);
    return (weighted.r + weighted.g + weighted.b + 16384) >> 15;
}

[numthreads(32, 8, 1)]
void gray(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    output.map(thread, input, (float4 pixel) => float4(luma(isBgr ? pixel.bgr : pixel.rgb, input.format.isFloat)));
}
