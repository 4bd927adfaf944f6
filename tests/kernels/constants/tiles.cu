#include "tiles.h"

#define LANE (threadIdx.x % 32)
#define TAU (2 * M_PI)
constexpr int twice(int x) { return 2 * x; }
constexpr size_t kBytes = twice(TILE) * sizeof(float4);
constexpr float FARTHEST = INFINITY;
constexpr long long LEAST = -9223372036854775807LL - 1;
enum : unsigned char { SMALL = 200 };

// Names that Rust or the generated code has a use for.
enum { None, type };
constexpr int value = 3, args = 4, bytes = 5;
constexpr float α = 0.5f;
__constant__ float scale;
#define SCALE 8

struct Cell { int value; };

__global__ void report(Cell cell, double* out) {
    const double all[] = {TILE, HALO, AREA, CELLS, MASK, LARGE, BELOW, THIRD, LONG_ONE, GAIN, IS_WIDE, GREEN, STEPS,
                          CHANGED, near::REACH, far::REACH, near::ONLY, Limits::MOST, LAST};
    for (int i = 0; i < 19; i++) out[i] = all[i] + cell.value * scale;
}
