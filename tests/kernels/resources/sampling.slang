// Samples every rank at each point. The layered ones take the point's last axis as the layer.
[shader("compute")]
[numthreads(32, 1, 1)]
void probe(uint i: SV_DispatchThreadID, uniform uint count, uniform StructuredBuffer<float4> points,
           uniform RWStructuredBuffer<float> seen, uniform SamplerState state, uniform Texture1D<float> from1,
           uniform Texture2D<float> from2, uniform Texture3D<float> from3, uniform Texture1DArray<float> fromLayered1,
           uniform Texture2DArray<float> fromLayered2)
{
    if (i >= count)
        return;
    const float4 at = points[i];
    seen[i] = from1.SampleLevel(state, at.x, 0);
    seen[count + i] = from2.SampleLevel(state, at.xy, 0);
    seen[2 * count + i] = from3.SampleLevel(state, at.xyz, 0);
    seen[3 * count + i] = fromLayered1.SampleLevel(state, at.xw, 0);
    seen[4 * count + i] = fromLayered2.SampleLevel(state, at.xyw, 0);
}

[noinline]
uint4 between(Texture2D<uint4> picture, SamplerState state)
{
    return picture.SampleLevel(state, float2(1, 0.5), 0);
}

// Reads a picture of two texels as integers and as floats, halfway between them, and gathers around there.
[shader("compute")]
[numthreads(1, 1, 1)]
void halfway(uniform Texture2D<uint4> integers, uniform SamplerState exact, uniform Texture2D<float4> floats,
             uniform SamplerState smooth, uniform RWStructuredBuffer<float4> seen)
{
    seen[0] = float4(between(integers, exact));
    seen[1] = floats.SampleLevel(smooth, float2(1, 0.5), 0);
    seen[2] = float4(integers.GatherGreen(exact, float2(1, 0.5)));
}
