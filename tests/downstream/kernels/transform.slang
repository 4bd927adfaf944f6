RWStructuredBuffer<float4> points;

[numthreads(1, 1, 1)]
void transform(uniform float4x4 pose, uniform float4 point) { points[0] = mul(pose, point); }
