#include "particle.h"

__global__ void advance(int count, float dt, const Particle* from, Particle* to) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    Particle p = from[i];
    p.position.x += dt * p.velocity.x;
    p.position.y += dt * p.velocity.y;
    p.position.z += dt * p.velocity.z;
    to[i] = p;
}
