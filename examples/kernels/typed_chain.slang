/// Fills `colors` with a ramp from `first` to `last`. Each float is rounded to the buffer's format as it is stored.
[shader("compute")]
[numthreads(64, 1, 1)]
void ramp(uint index : SV_DispatchThreadID, uniform float4 first, uniform float4 last,
          uniform RWBuffer<float4> colors) {
    uint count;
    colors.GetDimensions(count);
    if (index < count) colors[index] = lerp(first, last, float(index) / max(count - 1, 1));
}

/// Writes the luma of each of `colors`, which come back as floats whatever the buffer's format.
[shader("compute")]
[numthreads(64, 1, 1)]
void measure(uint index : SV_DispatchThreadID, uniform Buffer<float4> colors, uniform RWStructuredBuffer<float> lumas) {
    uint count;
    colors.GetDimensions(count);
    if (index < count) lumas[index] = dot(colors[index].rgb, float3(0.299, 0.587, 0.114));
}
