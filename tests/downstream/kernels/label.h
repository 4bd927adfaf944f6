#include "scan.h"

struct Label { Surface surface; float3 center; bool isMoving; float2 size; };
