// Structs, constants, layers and addresses, as scripts pass them.
#include <cuda_bf16.h>
#define KERNEL extern "C" __global__ void

enum Mode { Add = 3, Subtract = 7 };

struct Options {
    float scale;
    int count;
};

struct Job {
    char tag;
    double weight;
    Mode mode;
    Options steps[2];
    float3 tint;
    const float* table;
    float* out;
};

KERNEL options(Options options, float* out) {
    out[0] = options.scale;
    out[1] = options.count;
}

KERNEL listed(const Options* all, int index, float* out) {
    out[0] = all[index].scale;
    out[1] = all[index].count;
}

KERNEL job(Job job) {
    const float all[] = {float(job.tag),           float(job.weight), float(job.mode), job.steps[0].scale,
                         float(job.steps[1].count), job.tint.z,        job.table[1]};
    for (int i = 0; i < 7; ++i) job.out[i] = all[i];
}

KERNEL quads(const float4* all, float* out) { *out = all[1].x; }

__constant__ float gains[2];
__constant__ Options shared_options;
__constant__ int bias = 100, trim = 0;
__constant__ float taps[3];

__device__ __noinline__ float gain(int index) { return gains[index]; }

KERNEL weigh(float* out) { out[threadIdx.x] = gain(threadIdx.x) + bias; }

__device__ int tickets;

KERNEL ticket(int* out) {
    if (threadIdx.x == 0) *out = bias + tickets++;
}

KERNEL trimmed(float* out) { *out = 1 + trim; }

KERNEL shared(float* out) { *out = shared_options.scale * shared_options.count; }

KERNEL filter(Options options, float* out) {
    if (threadIdx.x < options.count) out[threadIdx.x] = options.scale * taps[threadIdx.x % 3];
}

KERNEL twice(float* data) { data[threadIdx.x] *= 2; }

KERNEL shift(cudaTextureObject_t before, cudaSurfaceObject_t after) {
    surf2Dwrite(tex2D<float>(before, threadIdx.x - 1.0f, 0) + 1, after, threadIdx.x * 4, 0);
}

KERNEL read_layers(cudaTextureObject_t stack, float* out) {
    out[threadIdx.x] = tex2DLayered<float>(stack, 1, 0, threadIdx.x);
}

KERNEL read_rows(cudaTextureObject_t stack, float* out) { out[threadIdx.x] = tex1DLayered<float>(stack, 1, threadIdx.x); }

KERNEL write_layers(cudaSurfaceObject_t stack) {
    surf2DLayeredwrite(int(blockIdx.x + 10 * blockIdx.y + 100 * blockIdx.z), stack, blockIdx.x * 4, blockIdx.y, blockIdx.z);
}

struct Table {
    int index;
    long long address;
};

KERNEL by_address(unsigned long long first, Table second, float* out) {
    *out = *(const float*)(first + 4) + ((const float*)second.address)[second.index];
}

KERNEL brain(__nv_bfloat16 gain, const __nv_bfloat16* x, __nv_bfloat16* out) { *out = float(gain) * float(x[1]); }
