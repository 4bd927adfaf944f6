/// Darkens a picture towards its corners, by `strength` from 0 to 1.
[shader("compute")]
[numthreads(16, 16, 1)]
void vignette(uint2 at : SV_DispatchThreadID, uniform float strength, uniform Texture2D<float4> input,
              uniform RWTexture2D<float4> output) {
    uint2 size;
    output.GetDimensions(size.x, size.y);
    if (any(at >= size)) return;

    let offset = (float2(at) + 0.5) / float2(size) - 0.5;
    let color = input[at];
    output[at] = float4(color.rgb * (1.0 - 2.0 * strength * dot(offset, offset)), color.a);
}
