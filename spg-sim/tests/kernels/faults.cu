// Kernels with one bug each, and their nearest right forms. The tests find a line by the word in its comment.
#include <mma.h>

#include <cassert>
#include <cstdio>

#define KERNEL extern "C" __global__ void

KERNEL copy(const int* in, int* out, int shift) {
    long long i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = in[i + shift];  // copy-read
    out[i] = value;             // copy-write
}

KERNEL misaligned(char* data) {
    *(float2*)(data + 4 * threadIdx.x) = make_float2(1, 2);  // misaligned
}

KERNEL count(unsigned* bins, int index) {
    atomicAdd(bins + index, 1);  // count
}

KERNEL shared_neighbours(int* out, int index) {
    __shared__ int first[8], second[8];
    second[threadIdx.x] = 1;
    first[threadIdx.x + index] = 2;  // shared-neighbours
    __syncthreads();
    out[threadIdx.x] = first[7 - threadIdx.x] + second[7 - threadIdx.x];
}

KERNEL dynamic_shared() {
    extern __shared__ float row[];
    row[threadIdx.x] = 0;  // dynamic-shared
}

KERNEL local_array(int* out, int written, int read) {
    int scratch[6];
    scratch[written] = 7;
    *out = scratch[read];  // local-array
}

__constant__ float taps[3];
__device__ int total;

KERNEL constant_array(float* out, int index) {
    *out = taps[index] + total++;  // constant-array
}

struct Table {
    int entries[4];
};

KERNEL argument_array(int* out, int index, const __grid_constant__ Table table) {
    *out = table.entries[index];  // argument-array
}

KERNEL paint(cudaSurfaceObject_t image, int scale) {
    surf2Dwrite(make_uchar4(1, 2, 3, 4), image, threadIdx.x * scale, threadIdx.y);  // paint
}

KERNEL sample(cudaTextureObject_t image, float* out) {
    *out = tex2D<float>(image, 1.5f, .5f);  // sample
}

KERNEL split_barrier(int* out) {
    if (threadIdx.x < 40) {
        out[0] = 1;
        __syncthreads();  // split-first
        out[1] = 2;
    }
    out[threadIdx.x] += 1;
    __syncthreads();  // split-second
}

KERNEL partial_shuffle(int* out) {
    if (threadIdx.x < 16) out[0] = __shfl_down_sync(~0u, threadIdx.x, 1);  // partial-shuffle
    __syncthreads();                                                       // after-shuffle
}

KERNEL reverse(int* out, int first_barrier, int second_barrier) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x + 1;  // reverse-write
    if (first_barrier) __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x];  // reverse-read
    if (second_barrier) __syncthreads();
    tile[threadIdx.x] = -1;  // reverse-reuse
}

KERNEL histogram(int* out, int clears) {
    __shared__ int bins[4];
    if (clears && threadIdx.x < 4) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(bins + threadIdx.x % 4, 1);  // histogram
    __syncthreads();
    *out = bins[0];
}

__device__ __noinline__ int descend(int depth) {
    return depth ? descend(depth - 1) % 7 + depth : 0;  // descend
}

KERNEL recurse(int* out, int depth) { *out = descend(depth); }

namespace checks {
__global__ void positive(int value) {
    assert(value > 0);  // positive
}
}

KERNEL spin(volatile int* flag) {
    while (*flag == 0) {}  // spin
}

KERNEL wander(unsigned* out, unsigned stop) {
    unsigned state = blockIdx.x * 2;
    while (state != stop) state = state * 5 + 2;  // wander
    *out = state;
}

KERNEL append(int* length, int* items) {
    items[atomicAdd(length, 1)] = blockIdx.x;  // append
}

KERNEL report(double value) {
    printf("%d:%u|%5d|%-4x|%+.3d|%#o|%lld|%c|%.2s|%%|", blockIdx.x, threadIdx.x,
           -42, 255, 7, 8, -1ll << 40, 'z', "abc");
    printf("%f|%08.2f|%e|%g|%G|%a\n", value, -value, value, value, value * 1e-9, value);
}

KERNEL tensor_cores(const half* in, float* out) {
    using namespace nvcuda::wmma;
    fragment<accumulator, 16, 16, 16, float> tile;
    fill_fragment(tile, in[0]);
    store_matrix_sync(out, tile, 16, mem_row_major);  // tensor-cores
}

KERNEL allocate(void** out) {
    *out = malloc(4);  // allocate
}
