import bytes;
import strip;

float4 black_or_white(float4 pixel, uint level) {
    const float shade = luma(to_bytes(pixel)) >= level ? 1.0 : 0.0;
    return float4(shade, shade, shade, pixel.a);
}

/// Makes a pixel white if its luma is at least `level`, out of 255, and black otherwise, and keeps its alpha.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void threshold(uint2 thread : SV_DispatchThreadID, uniform uint level, uniform Texture2D<float4> color,
               uniform RWTexture2D<float4> mask) {
    fill(mask, thread, (uint2 at) => black_or_white(color[at], level));
}
