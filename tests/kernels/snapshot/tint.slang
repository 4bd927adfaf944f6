/// A colour, and whether it is applied.
struct Paint {
    float3 color;  ///< Linear, from 0 to 1.
    bool enabled;
    float2x2 twist;
}

struct Source {
    Texture2D<float4> image;  // The image to tint.
    SamplerState sampler;
}

ParameterBlock<Source> source;
StructuredBuffer<Paint> palette;
RWBuffer<uint> texelCount;
RWTexture2D<float4> output;

/// Tints an image, and counts its texels.
[numthreads(8, 8, 1)]
void tint(uint3 id: SV_DispatchThreadID, uniform Paint paint) {
    const float4 texel = source.image.SampleLevel(source.sampler, mul(paint.twist, float2(id.xy)), 0);
    output[id.xy] = paint.enabled ? texel * float4(paint.color + palette[0].color, 1) : texel;
    InterlockedAdd(texelCount[0], 1);
}
