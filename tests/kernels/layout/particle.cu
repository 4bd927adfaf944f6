#include "particle.h"

// Slang's `Particle` with its padding spelt out, and CUDA's under other names.
struct Padded { float4 position; float3 velocity; float unused; float4 color; };
struct Renamed { float3 a; float3 b; float4 c; };

__global__ void declare(Particle*, Range*, Padded*, Renamed*) {}
