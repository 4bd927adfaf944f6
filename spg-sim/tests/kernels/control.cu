// Branches, calls and memory spaces. Also compiled with -G.
#include "conformance.cuh"

KERNEL(indices_in_three_dimensions) {
    SAME(flags<4>(threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z));
    SAME(flags<5>(blockDim.x, blockDim.y, blockDim.z, gridDim.x, gridDim.y, gridDim.z));
#define SPECIAL(name) SAME(PTX(r, "mov.u32 %0, %%" name ";", "r"(0)))
    SPECIAL("laneid");
    SPECIAL("lanemask_lt");
    SPECIAL("lanemask_ge");
    SPECIAL("dynamic_smem_size");
}

KERNEL(divergent_loops) {
    u32 value = in.i[0] % 1000 + 1, steps = 0;
    for (; value != 1; ++steps) value = value % 2 ? 3 * value + 1 : value / 2;
    SAME(steps);
    for (int i = 0; i < id % 9; ++i) {
        for (int j = 0; j < 6; ++j) {
            if ((i + j + id) % 5 == 0) continue;
            if (i * j > id % 23) goto done;
            value = value * 31 + j;
        }
    }
done:
    SAME(value);
}

KERNEL(branch_tables) {
    u32 value = in.i[0];
    switch (id % 11) {
        case 0: value += 7;
        case 1: value *= 3; break;
        case 2: value = __brev(value); break;
        case 4: value /= id; break;
        case 7: value = scratch[3]; break;
        default: value = ~value;
    }
    SAME(value);
    SAME(PTX(r, "{ T: .branchtargets A, B, C; brx.idx %1, T; A: mov.u32 %0, 5; bra E; B: mov.u32 %0, 6; bra E;"
                "C: mov.u32 %0, 9; E: }", "r"(id % 3)));
}

struct Mixed {
    char tag;
    double weight;
    short parts[5];
};

__device__ __noinline__ Mixed reweigh(Mixed mixed, int index, int* calls) {
    mixed.parts[index] += mixed.tag;
    mixed.weight *= 2;
    ++*calls;
    return mixed;
}

KERNEL(structs_through_calls) {
    Mixed mixed{char(id), in.t[0], {1, 2, 3, 4, 5}};
    int calls = 0;
    for (int i = 0; i < id % 4; ++i) mixed = reweigh(mixed, (id + i) % 5, &calls);
    SAME(mixed.weight);
    SAME(mixed.parts[id % 5] * 8 + calls);
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int pong(int n, int* outer);
__device__ __noinline__ int ping(int n, int* outer) {
    int mine[2] = {n, *outer};
    return n ? pong(n - 1, mine + n % 2) * 3 + mine[0] : *outer;
}
__device__ __noinline__ int pong(int n, int* outer) { return ping(n, outer) + ++*outer; }

KERNEL(recursion) {
    SAME(fibonacci(id % 9));
    SAME(ping(id % 4, &id));
}

__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*operations[])(int) = {twice, square, fibonacci};

struct Figure {
    __device__ virtual int area(int side) const { return side; }
};
struct Cube : Figure {
    __device__ int area(int side) const override { return 6 * side * side; }
};

KERNEL(indirect_calls) {
    SAME(operations[id % 3](id % 7));
    Figure line;
    Cube cube;
    SAME((in.i[0] & 1 ? &line : &cube)->area(id));
}

__device__ short primes[] = {2, 3, 5, 7, -11};
__device__ const short* ends[] = {primes, primes + 4};
__constant__ float weights[2][3] = {{.25f, .5f}, {1, 2, 4}};
__device__ const char* greeting = "hello";

KERNEL(initialised_variables) {
    SAME(primes[id % 5] + *ends[id % 2]);
    SAME(weights[id % 2][id % 3]);
    SAME(greeting[id % 6]);
}

KERNEL(local_arrays) {
    unsigned char counts[19] = {};
    for (int i = 0; i < 32; i += 2) ++counts[(in.i[0] >> i) % 19];
    SAME(counts[id % 19] + 256 * counts[in.i[1] % 19]);
}

KERNEL(access_widths) {
    const signed char* bytes = (const signed char*)in.l;
    SAME(i64(bytes[id % 24]));
    SAME(i64(__ldg((const short*)bytes + id % 12)));
    SAME(u64(__ldcs(in.i)));
    SAME(*(const uchar4*)in.i);
    SAME(__ldca((const short4*)bytes));
    ((char*)scratch)[id] = in.i[0];
    if (id < 32) ((short2*)scratch)[64 + id] = make_short2(id, -id);
    if (id < 16) ((double2*)scratch)[32 + id] = make_double2(in.t[0], id);
}

KERNEL(shared_memory) {
    __shared__ short fixed[8][17];
    extern __shared__ u64 dynamic[];
    int t = threadIdx.x;
    fixed[t / 16][t % 16] = in.i[0];
    dynamic[t] = in.l[0];
    __syncthreads();
    SAME(int(fixed[t % 8][t / 8]));
    SAME(dynamic[127 - t]);
}

__device__ __noinline__ u32 bump(u32* anywhere) {
    return (*anywhere += 3) * 16 + flags(__isShared(anywhere), __isLocal(anywhere), __isGlobal(anywhere));
}

KERNEL(generic_pointers) {
    __shared__ u32 tile[128];
    u32 mine = id;
    tile[threadIdx.x] = 2 * id;
    u32* choices[] = {&mine, tile + threadIdx.x, scratch + id};
    SAME(bump(choices[id % 3]));
    SAME(mine + tile[threadIdx.x]);
}

KERNEL(integer_atomics) {
    atomicAdd(scratch + id % 4, in.i[0]);
    atomicMin((int*)scratch + 4, int(in.i[0]) >> 3);
    atomicMax(scratch + 5, in.i[0] >> 3);
    atomicOr(scratch + 6, 1 << id % 29);
    atomicXor(scratch + 7, in.i[0]);
    atomicInc(scratch + 8, 100);
    atomicDec(scratch + 9, 76);
    atomicAdd((u64*)scratch + 5, in.l[0]);
    atomicMin((i64*)scratch + 6, i64(in.l[0]) >> 2);
    __shared__ u32 own[128];
    u32* cell = own + threadIdx.x;
    *cell = in.i[0];
    SAME(atomicCAS(cell, in.i[1], 77));
    SAME(atomicAnd(cell, in.i[2]));
    SAME(atomicExch(cell, 1));
}

KERNEL(float_atomics) {
    __shared__ float own[128];
    float* cells[] = {(float*)scratch + id, own + threadIdx.x};
    for (float* cell : cells) {
        *cell = __uint_as_float(in.f[0]);
        atomicAdd(cell, __uint_as_float(in.f[1]));
        SAME(atomicExch(cell, 0.f));
    }
    __shared__ double total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, id * .25);
    __syncthreads();
    SAME(total);
}

KERNEL(spin_lock) {
    while (atomicCAS(scratch, 0, 1) != 0) {}
    __threadfence();
    *(volatile u32*)(scratch + 1) = *(volatile u32*)(scratch + 1) + id;
    __threadfence();
    atomicExch(scratch, 0);
    SAME(id);
}

KERNEL(waiting_for_a_later_block) {
    if (id == THREADS - 1) atomicExch(scratch, 42);
    while (*(volatile u32*)scratch == 0) __nanosleep(20);
    SAME(*(volatile u32*)scratch);
}

KERNEL(barriers) {
    SAME(flags<8>(__syncthreads_count(in.i[0] & 1), __syncthreads_and(id != 7), __syncthreads_or(id == 200)));
    __shared__ u32 mail[64];
    int t = threadIdx.x;
    if (t < 32) {
        mail[t] = in.i[0];
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (t >= 96) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        scratch[id] = mail[t - 96];
    }
}

KERNEL(exit_before_a_barrier) {
    __shared__ u32 tile[128];
    int t = threadIdx.x;
    if (t >= 70) return;
    tile[t] = in.i[0];
    __syncthreads();
    SAME(tile[69 - t]);
}
