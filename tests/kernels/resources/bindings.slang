// Set 0 is empty, the numbers have gaps, and an unused resource comes before each used one.
[[vk::binding(0, 1)]] Texture2D<float4> unusedPicture;
[[vk::binding(3, 1)]] Texture2D<float> depth;
[[vk::binding(4, 1)]] SamplerState unusedSampler;
[[vk::binding(9, 1)]] StructuredBuffer<float> offsets;
[[vk::binding(2, 40)]] RWStructuredBuffer<float> unusedBuffer;
[[vk::binding(700, 40)]] RWTexture2D<float4> target;

struct Scale
{
    float factor;
};
[[vk::binding(5, 7)]] ConstantBuffer<Scale> scale;

// Adds to what the target holds.
[shader("compute")]
[numthreads(8, 8, 1)]
void accumulate(uint2 at: SV_DispatchThreadID)
{
    target[at] += float4(depth[at] * scale.factor, offsets[0], offsets[1], 0.25);
}
