#include "particle.h"

RWStructuredBuffer<Particle> particles;
RWStructuredBuffer<Range> ranges;
RWStructuredBuffer<float4x4> poses;

[numthreads(1, 1, 1)]
void declare() { particles[0].color = poses[0][0] * ranges[0].nearest; }
