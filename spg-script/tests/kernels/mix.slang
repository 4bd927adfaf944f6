struct Params {
    float share;
    float lift;
};

[[vk::binding(0, 1)]] ConstantBuffer<Params> params;
[[vk::binding(1, 1)]] Texture2D<float4> first;
[[vk::binding(2, 1)]] Texture2D<float4> second;
[[vk::binding(3, 1)]] RWTexture2D<float4> mixed;
[[vk::binding(0, 2)]] StructuredBuffer<float> gains;

[shader("compute")]
[numthreads(8, 4, 1)]
void mix(uint2 at : SV_DispatchThreadID) {
    uint2 size;
    mixed.GetDimensions(size.x, size.y);
    if (any(at >= size)) return;
    mixed[at] = lerp(first[at], second[at], params.share) * gains[0] + params.lift;
}
