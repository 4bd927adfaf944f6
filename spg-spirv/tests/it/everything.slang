// One of everything that the rewriter changes.
Buffer<float4> source;
RWBuffer<uint> counts;
RWBuffer<float4> targets[2];
RWTexture1DArray<uint4> rows;
Texture1DArray<float4> curves;
Texture2D<float4> pictures[2];
SamplerState filter;
RWTexture3D<int> volume;
RWByteAddressBuffer bytes;
RWStructuredBuffer<float> lists[3];
Sampler2D photos[2];
uniform float gain;
uniform float* unused;
[vk::constant_id(3)] const int STEPS = -2;

[noinline]
float4 sample(Texture2D<float4> picture, SamplerState state, float2 at)
{
    return picture.SampleLevel(state, at, 0) + picture.GatherRed(state, at);
}

[shader("compute")]
[numthreads(8, 4, 1)]
void main(uint3 id: SV_DispatchThreadID, uniform uint pick)
{
    uint length, stride, layers;
    source.GetDimensions(length);
    InterlockedAdd(counts[id.x], length);
    targets[pick][id.x] = source[id.x] * gain;
    rows.GetDimensions(length, layers);
    rows[id.xy] = rows[id.yx] + length + layers;
    volume[id] = int(curves.SampleLevel(filter, float2(id.xy), 0, 1).x + curves.Load(int3(id)).y);
    lists[pick].GetDimensions(length, stride);
    lists[pick][id.x] = lists[0][length] + sample(pictures[pick], filter, float2(id.xy)).x;
    for (int step = STEPS; step < 0; ++step) length += uint(photos[pick].SampleLevel(0.5, 0).x);
    bytes.InterlockedAdd(4, length + WorkgroupCount().x);
    bytes.GetDimensions(length);
    bytes.InterlockedAdd(0, length);
}
