import strip;

float4 brighter(float4 now, float4 old, float decay) {
    // Rounding down lets a trail reach zero; rounding to nearest would leave a ghost for ever.
    return max(now, floor(round(old * 255.0) * decay) / 255.0);
}

/// Dims the `uchar4` `history` by `decay`, from 0 to 1, then raises each of its channels to at least that of `color`.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void trail(uint2 thread : SV_DispatchThreadID, uniform float decay, uniform Texture2D<float4> color,
           uniform RWTexture2D<float4> history) {
    fill(history, thread, (uint2 at) => brighter(color[at], history[at], decay));
}
