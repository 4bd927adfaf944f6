#include "particle.h"

StructuredBuffer<Particle> from;
RWStructuredBuffer<Particle> to;

[numthreads(1, 1, 1)]
void shade(uint3 id: SV_DispatchThreadID, uniform Particle wind) {
    Particle p = from[id.x];
    p.velocity += wind.velocity;
    p.color.rgb = p.velocity;
    to[id.x] = p;
}
