// Kernels for strict mode and the search for NaNs. An argument turns each one's bug on or off.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <math_constants.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>

#define KERNEL extern "C" __global__ void

namespace cg = cooperative_groups;

KERNEL increment(int* out) {
    *out += 1;  // increment
}

KERNEL stir(unsigned* out, int cells) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i % cells] = out[(i * 7 + 1) % cells] * 3 + i;
}

KERNEL add_then_limit(unsigned* out) {
    atomicAdd(out, 3);
    atomicMin(out, blockIdx.x * 2);
}

KERNEL last_writer(int* out, int step) {
    *out = 1 + step * (blockIdx.x * blockDim.x + threadIdx.x);  // last-writer
}

KERNEL own_byte(unsigned char* out) { out[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

KERNEL rotate(int* out, int sync) {
    const int next = out[(threadIdx.x + 1) % blockDim.x];  // rotate-read
    if (sync == 1) __syncwarp();
    if (sync == 2) __syncthreads();
    out[threadIdx.x] = next + 1;  // rotate-write
}

// The row that every thread reads is written too, but with what it holds.
KERNEL relax(int* out) {
    const int i = blockIdx.x, j = threadIdx.x, n = blockDim.x;
    out[i * n + j] = min(out[i * n + j], out[i * n] + out[j]);
}

KERNEL smear(cudaSurfaceObject_t image, int from) {
    const int texel = surf2Dread<int>(image, 4 * (blockIdx.x + from), 0, cudaBoundaryModeClamp);  // smear-read
    surf2Dwrite(texel + 1, image, 4 * blockIdx.x, 0);                                             // smear-write
}

KERNEL share_of_sum(int* out) {
    atomicAdd(out, 1);                     // share-add
    out[1 + blockIdx.x] = 100 / __ldca(out);  // share-read
}

KERNEL stale_ticket(int* out) {
    out[1 + blockIdx.x] = *out;  // stale-read
    atomicAdd(out, 1);           // stale-add
}

// Only the last block touches what another does, after many pages have been filled.
KERNEL late_overlap(int* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] += 1 + (blockIdx.x == gridDim.x - 1 ? out[i - blockDim.x] : 0);
    if (i == gridDim.x * blockDim.x - 1) out[0] *= 5;
}

__device__ void float_max(float* address, float value) {
    int *word = (int*)address, old = *word, assumed;
    do {
        assumed = old;
        old = atomicCAS(word, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (assumed != old);
}

KERNEL largest(float* out) {
    __shared__ float best;
    if (threadIdx.x == 0) best = 0;
    __syncthreads();
    float_max(&best, blockIdx.x * blockDim.x + threadIdx.x);
    __syncthreads();
    float_max(out, best);
}

// out: a ticket counter, the total, then a part for each thread.
KERNEL last_block_sums(int* out, int barrier, int fence) {
    __shared__ bool is_last;
    out[2 + blockIdx.x * blockDim.x + threadIdx.x] = 1;  // part-write
    if (barrier) __syncthreads();
    if (threadIdx.x == 0) {
        if (fence == 1) __threadfence_block();
        if (fence == 2) __threadfence();
        is_last = atomicAdd(out, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last || threadIdx.x != 0) return;
#pragma unroll 1
    for (int i = 0; i < gridDim.x * blockDim.x; ++i) out[1] += out[2 + i];  // part-read
    out[0] = 0;
}

KERNEL locked(int* out, int fences) {
    while (atomicCAS(out, 0, 1) != 0) {}
    if (fences) __threadfence();
    out[1] += 1;  // locked
    if (fences) __threadfence();
    atomicExch(out, 0);
}

// out: a counter, then two values for each block.
KERNEL grid_barrier(int* out) {
    if (threadIdx.x == 33) out[1 + blockIdx.x] = blockIdx.x + 1;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(out, 1);
        while (*(volatile int*)out < gridDim.x) {}
    }
    __syncthreads();
    if (threadIdx.x == 40) out[1 + gridDim.x + blockIdx.x] = out[gridDim.x - blockIdx.x];
}

// A scan of ones with a look-back. Each tile has a flag, its own sum and the sum up to its end.
KERNEL look_back(int* tiles, int* out) {
    using Scan = cub::BlockScan<int, 64>;
    using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
    __shared__ Scan::TempStorage storage;
    __shared__ int before;
    int own, sum, *tile = tiles + 3 * blockIdx.x;
    Scan(storage).InclusiveSum(1, own, sum);
    if (threadIdx.x == 0) {
        tile[1] = sum;
        Flag(tile[0]).store(1, cuda::memory_order_release);
        int total = 0, state = 0;
        for (int* other = tile - 3; other >= tiles && state != 2; other -= 3) {
            while ((state = Flag(other[0]).load(cuda::memory_order_acquire)) == 0) {}
            total += other[state];
        }
        tile[2] = total + sum;
        Flag(tile[0]).store(2, cuda::memory_order_release);
        before = total;
    }
    __syncthreads();
    out[blockIdx.x * 64 + threadIdx.x] = before + own;
}

KERNEL staged(const int* in, int* out, int pending, int barrier) {
    __shared__ int tile[2][64];
    for (int stage = 0; stage < 2; ++stage) {
        __pipeline_memcpy_async(&tile[stage][threadIdx.x], &in[threadIdx.x], 4);  // staged-copy
        __pipeline_commit();
    }
    if (barrier == 1) __syncthreads();
    __pipeline_wait_prior(pending);
    if (barrier == 2) __syncthreads();
    out[threadIdx.x] = tile[0][barrier ? 63 - threadIdx.x : threadIdx.x];  // staged-read
    __pipeline_wait_prior(0);
}

KERNEL butterfly(int* out) {
    int least = 100 + threadIdx.x;
    for (int step = 16; step; step /= 2) least = min(least, __shfl_xor_sync(~0u, least, step));  // butterfly
    if (threadIdx.x == 0) *out = least;                                                          // butterfly-write
}

__device__ __noinline__ int twice(int value) { return 2 * value; }

// Sums the first lanes, and takes one lane's sum through a call, local memory and shared memory.
KERNEL sum_down(int* out, int count, int taken) {
    __shared__ int sums[32];
    int kept[32];
    if (threadIdx.x < count) {
        int sum = 1;
        for (int step = count / 2; step; step /= 2) sum += __shfl_down_sync((1u << count) - 1, sum, step);  // sum-down
        kept[threadIdx.x] = twice(sum);
        sums[threadIdx.x] = kept[threadIdx.x % count];
    }
    __syncthreads();
    if (threadIdx.x == 31) *out = sums[taken];  // sum-down-write
}

// Each way to ignore what a lane that does not exist gives.
KERNEL ignoring(float* out, int count) {
    float chosen = 1, scaled = 1, best = threadIdx.x;
    for (int step = 16; step; step /= 2) {
        const bool exists = threadIdx.x + step < count;
        const float others[] = {__shfl_down_sync(~0u, chosen, step), __shfl_down_sync(~0u, scaled, step),
                                __shfl_down_sync(~0u, best, step)};
        chosen += exists ? others[0] : 0;
        scaled += others[1] * exists;
        if (others[2] > best && exists) best = others[2];
    }
    out[threadIdx.x] = chosen + scaled + best;
}

KERNEL rising(int* out, int count) {
    const int next = __shfl_down_sync(~0u, threadIdx.x, 1);                // rising
    if (threadIdx.x < count && next != threadIdx.x) out[threadIdx.x] = 1;  // rising-write
}

// 80 threads end in half a warp.
KERNEL libraries(int* out) {
    using Reduce = cub::BlockReduce<int, 80>;
    using Scan = cub::BlockScan<int, 80, cub::BLOCK_SCAN_WARP_SCANS>;
    using Sort = cub::BlockRadixSort<int, 80, 1>;
    __shared__ Reduce::TempStorage all, some;
    __shared__ Scan::TempStorage scan;
    __shared__ Sort::TempStorage sort;
    const int sum = Reduce(all).Sum(1), part = Reduce(some).Sum(1, 45);
    int place, keys[] = {79 - int(threadIdx.x)};
    Scan(scan).ExclusiveSum(1, place);
    Sort(sort).Sort(keys);
    int* own = out + 5 * threadIdx.x;
    own[0] = threadIdx.x ? 125 : sum + part;
    own[1] = place + keys[0];
    own[2] = cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), 1.0f, cg::plus<float>());
    if (threadIdx.x % 16 < 5) {
        own[3] = cg::reduce(cg::coalesced_threads(), 1.0f, cg::plus<float>());
        own[4] = cg::inclusive_scan(cg::coalesced_threads(), 1.0f);
    }
}

template <class Texel>
__device__ void put(Texel texel, cudaSurfaceObject_t image) {
    surf2Dwrite(texel, image, 0, 0);  // put
}

KERNEL put_floats(cudaSurfaceObject_t image, float value) { put(make_float4(value, 0, 0, 0), image); }
KERNEL put_words(cudaSurfaceObject_t image, float value) { put(make_uint4(__float_as_uint(value), 1, 2, 3), image); }
KERNEL put_texels(cudaSurfaceObject_t image, cudaSurfaceObject_t from) { put(surf2Dread<float4>(from, 0, 1), image); }

KERNEL put_either(cudaSurfaceObject_t image, float value, int is_float) {
    if (is_float) {
        surf2Dwrite(value, image, 0, 0);
    } else {
        surf2Dwrite(int(value), image, 0, 0);
    }
}

KERNEL put_either_way(cudaSurfaceObject_t image, float value, int is_float) {
    if (!is_float) {
        surf2Dwrite(int(value), image, 0, 0);
    } else {
        surf2Dwrite(value, image, 0, 0);
    }
}

KERNEL ratio(float* out, float a, float b) {
    __shared__ float shared;
    if (threadIdx.x == 1) shared = expf(a) / expf(b);  // ratio
    __syncthreads();
    out[threadIdx.x] = 2 * __shfl_xor_sync(3, shared, 1);  // ratio-write
}

KERNEL dropped(float* out, float zero) {
    const float nan = zero / zero;
    out[0] = fmaxf(nan, 1);
    out[1] = zero > 0 ? nan : 2;
    out[2] = isnan(nan) ? 3 : nan;
    out[3] = __saturatef(nan);
    out[4] = zero > 0 ? logf(zero) : CUDART_NAN_F;
    out[5] = zero > 0 ? powf(zero, zero) : NAN;
}

KERNEL library(float* out, float x, int which) {
    float y = 0;
    if (which == 0) y = sqrtf(x);                                                 // made-0
    if (which == 1) y = logf(x);                                                  // made-1
    if (which == 2) y = acosf(x);                                                 // made-2
    if (which == 3) y = powf(x, 2.2f);                                            // made-3
    if (which == 4) y = pow(double(x), 0.3);                                      // made-4
    if (which == 5) y = log(double(x));                                           // made-5
    if (which == 6) y = __high2float(h2sqrt(__floats2half2_rn(1, x)));            // made-6
    if (which == 7) y = sinf(x < 0 ? CUDART_INF_F * x : x);                       // made-7
    if (which == 8) y = fmodf(x, x < 0 ? 0 : 1);                                  // made-8
    if (which == 9) y = fmod(double(x), x < 0 ? 0. : 1.);                         // made-9
    if (which == 10) y = asin(double(x));                                         // made-10
    atomicAdd(out, y);                                                            // made-write
}
