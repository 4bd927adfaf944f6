[shader("compute")]
[numthreads(4, 1, 1)]
void twice(uint i: SV_DispatchThreadID, uniform uint n, uniform StructuredBuffer<float> x, uniform RWStructuredBuffer<float> y) {
    if (i < n) y[i] = 2 * x[i];
}

[shader("compute")]
[numthreads(1, 1, 1)]
void turn(uint i: SV_DispatchThreadID, uniform StructuredBuffer<float2x2> turns, uniform RWStructuredBuffer<float3> points) {
    points[i].xy = mul(turns[0], points[i].xy);
}

[vk::constant_id(0)] const int FACTOR = 1;

[shader("compute")]
[numthreads(1, 1, 1)]
void sample(uniform Texture2D<float> image, uniform SamplerState sampler, uniform RWStructuredBuffer<float> y) {
    y[0] = FACTOR * image.SampleLevel(sampler, float2(0.5, 0.5), 0);
}
