struct Particle { float3 position; float3 velocity; float4 color; };
