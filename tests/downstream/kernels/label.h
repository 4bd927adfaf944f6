#include "scan.h"

#ifdef __CUDACC__
#define ALIGNED(bytes) __align__(bytes)
#else
#define ALIGNED(bytes)
#endif

struct ALIGNED(16) Label { Surface surface; float3 center; bool isMoving; float2 size; };
