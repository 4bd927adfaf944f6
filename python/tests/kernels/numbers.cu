#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define FOR_EACH(i, n) const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < (n))

// Adds a multiple of x to y.
__global__ void saxpy(int n,  // The length of both.
                      float a, const float* x, float* y) {
    FOR_EACH(i, n) y[i] += a * x[i];
}

__global__ void add(int n, const float* a, const float* b, float* c) { FOR_EACH(i, n) c[i] = a[i] + b[i]; }
__global__ void scale(int n, float a, const float* in, float* out) { FOR_EACH(i, n) out[i] = a * in[i]; }
__global__ void cube(int n, const float* x, float* y) { FOR_EACH(i, n) y[i] = x[i] * x[i] * x[i]; }
__global__ void cube_back(int n, const float* x, const float* dy, float* dx) { FOR_EACH(i, n) dx[i] = 3 * x[i] * x[i] * dy[i]; }
__global__ void gather(int n, const int* index, const float* x, float* y) { FOR_EACH(i, n) y[i] = x[index[i]]; }
__global__ void halves(int n, const __half* x, __half* y) { FOR_EACH(i, n) y[i] = __hadd(x[i], x[i]); }
__global__ void brains(int n, const __nv_bfloat16* x, __nv_bfloat16* y) { FOR_EACH(i, n) y[i] = 2 * (float)x[i]; }
__global__ void negate(int n, const bool* x, bool* y) { FOR_EACH(i, n) y[i] = !x[i]; }
__global__ void sum4(int n, const float4* x, float* y) { FOR_EACH(i, n) { float4 v = x[i]; y[i] = v.x + v.y + v.z + v.w; } }
__global__ void maybe(const float* x, float* y) { *y = x ? *x : -1; }

__global__ void widths(unsigned char small, long long large, unsigned long long huge, bool flag, double real, double* out) {
    out[0] = small, out[1] = large, out[2] = huge, out[3] = flag, out[4] = real;
}

__global__ void geometry(int* out) {
    extern __shared__ int word[];
    if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z) return;
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z, out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[6]));
}

__global__ void race(int* out) { *out = threadIdx.x; }

// Copies after a long while.
__global__ void late(int n, int rounds, const float* x, float* y) {
    float wait = 0;
    for (int round = 0; round < rounds; ++round) wait = wait * 0.5f + 1;
    FOR_EACH(i, n) y[i] = ((const volatile float*)x)[i + (wait < 0)];
}

__constant__ float taps[3];
__global__ void tap(float* out) { out[threadIdx.x] = taps[threadIdx.x]; }

namespace deep {
template <int N> __global__ void times(float* y) { *y *= N; }
template __global__ void times<3>(float*);
__global__ void clear(float* y) { *y = 0; }
}
