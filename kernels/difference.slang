import strip;

float4 moved(float4 now, float4 then) {
    return float4(abs(now.rgb - then.rgb), now.a);
}

/// Shows how far each colour channel has moved between two frames, with the alpha of the current one.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void difference(uint2 thread : SV_DispatchThreadID, uniform Texture2D<float4> current,
                uniform Texture2D<float4> previous, uniform RWTexture2D<float4> change) {
    fill(change, thread, (uint2 at) => moved(current[at], previous[at]));
}
