#include "gain.h"

enum Mode { Add, Replace };
__constant__ float table[STEPS];

/// Scales each number.
__global__ void amplify(int n, Gain gain, Mode mode, cudaTextureObject_t input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float scaled = tex2D<float>(input, i, 0) * gain.factor + gain.offset + table[i % STEPS];
    if (mode == Add) atomicAdd(output + i, scaled);
    else output[i] = scaled;
}
