// The build compiles this too, with no include folder or define.
#ifdef STEP
#include <start.cuh>
#else
#define START 0
#define STEP 0
#endif

__device__ int total = START;

__global__ void advance() { total += STEP; }
__global__ void report(int* out) { *out = total; }
