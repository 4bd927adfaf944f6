// Every kernel here takes `w`, `h` and `k`, and resources whose names start with what they hold: see `it/fusion/trial.rs`.
#pragma once

#include <cuda_fp16.h>

using Texture = cudaTextureObject_t;
using Surface = cudaSurfaceObject_t;

#define KERNEL(name, ...) extern "C" __global__ void name(int w, int h, float k, __VA_ARGS__)

#define PIXEL                                                                                       \
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
    if (x >= w || y >= h) return;                                                                   \
    [[maybe_unused]] const int i = y * w + x

#define ELEMENT                                          \
    const int i = blockIdx.x * blockDim.x + threadIdx.x; \
    if (i >= w * h) return

template <class T>
__device__ void put(Surface surface, int x, int y, T texel) {
    surf2Dwrite(texel, surface, x * sizeof(T), y);
}

__device__ inline unsigned char to_byte(float v) { return __float2uint_rn(__saturatef(v) * 255.0f); }
