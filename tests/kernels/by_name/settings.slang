[vk::constant_id(0)] const float GAIN = 1;

Sampler2D picture;
StructuredBuffer<float3> points;
RWStructuredBuffer<float> offsets;
RWStructuredBuffer<float> result;

[numthreads(1, 1, 1)]
void gather() { result[0] = GAIN * picture.SampleLevel(float2(0.5), 0).x + points[1].z + offsets[0]; }
