import strip;

float4 to_gray(float4 pixel) {
    const float luma = dot(pixel.rgb, float3(0.299, 0.587, 0.114));
    return float4(luma, luma, luma, pixel.a);
}

/// Replaces each pixel's colour with its luma, and keeps its alpha.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void grayscale(uint2 thread : SV_DispatchThreadID, uniform Texture2D<float4> color, uniform RWTexture2D<float4> gray) {
    fill(gray, thread, (uint2 at) => to_gray(color[at]));
}
