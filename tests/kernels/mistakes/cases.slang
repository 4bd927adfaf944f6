[numthreads(8, 8, 1)]
void fade(uint3 id: SV_DispatchThreadID, uniform float amount, uniform Texture2D<float4> input,
          uniform RWTexture2D<float4> output) {
    uint width, height;
    input.GetDimensions(width, height);
    if (id.x < width && id.y < height) output[id.xy] = float4(input[id.xy].rgb * amount, input[id.xy].a);
}

[numthreads(1, 1, 1)]
void sum(uniform StructuredBuffer<int> values, uniform uint count, uniform RWStructuredBuffer<int> total) {
    int sum = 0;
    for (uint i = 0; i < count; ++i) sum += values[i];
    total[0] = sum;
}

[numthreads(1, 1, 1)]
void paint(uniform RWBuffer<float4> colors) { colors[0] = float4(1, 0, 0.2, 1); }

[numthreads(1, 1, 1)]
void firstTyped(uniform Buffer<float4> colors, uniform RWStructuredBuffer<float4> first) { first[0] = colors[0]; }

[numthreads(1, 1, 1)]
void firstStored(uniform StructuredBuffer<float4> colors, uniform RWStructuredBuffer<float4> first) {
    first[0] = colors[0];
}

[numthreads(1, 1, 1)]
void secondHeight(uniform StructuredBuffer<float3> points, uniform RWStructuredBuffer<float> height) {
    height[0] = points[1].z;
}

[numthreads(1, 1, 1)]
void firstLabel(uniform Texture2D<uint4> labels, uniform RWStructuredBuffer<uint> label) {
    label[0] = labels[uint2(0, 0)].w;
}

struct Particle { float3 position; uint age; }

[numthreads(1, 1, 1)]
void ageFirst(uniform RWStructuredBuffer<Particle> particles) { particles[0].age = 1; }
