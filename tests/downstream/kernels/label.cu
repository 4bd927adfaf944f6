#include <cuda_bf16.h>

#include "label.h"

__global__ void classify(const Scan* scans, Label* labels) {
    Scan scan = scans[blockIdx.x];
    labels[blockIdx.x] = {scan.surface, scan.origin, scan.isValid && scan.isLast, scan.echoes[1].angles};
}

union Point { struct { float x, y, z; }; float all[3]; };
struct Weighted { union { float weight; float mass; }; __nv_bfloat16 scale; };

__global__ void weigh(Weighted by, Point point, __nv_bfloat16* out) { *out = by.weight * float(by.scale) * point.all[2]; }
