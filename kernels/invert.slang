import strip;

float4 to_negative(float4 pixel) {
    return float4(1.0 - pixel.rgb, pixel.a);
}

/// Turns each pixel's colour to its negative, and keeps its alpha.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void invert(uint2 thread : SV_DispatchThreadID, uniform Texture2D<float4> color, uniform RWTexture2D<float4> negative) {
    fill(negative, thread, (uint2 at) => to_negative(color[at]));
}
