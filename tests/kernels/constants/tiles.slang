#include "tiles.h"

static const float DIAGONAL = TILE * sqrt(2.0);
static const int WIDEST = max(TILE, 20) + 1;
static const half SMALL = 0.25h;
static const float3 UP = float3(0, 0, 1);

RWStructuredBuffer<float> out;

[numthreads(1, 1, 1)]
void report() {
    out[0] = GAIN;
    out[1] = DIAGONAL;
}
