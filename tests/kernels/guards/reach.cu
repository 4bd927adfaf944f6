#include <cassert>

// Thread 5 of block 1 goes `*at` elements into something of four, in a way of its kernel's own. Others go to the start.

__device__ int index_of(const int* at) {
    return blockIdx.x == 1 && threadIdx.x == 5 ? *at : 0;
}

__global__ void read_buffer(const int* at, int* values, int* seen) {
    atomicAdd(seen, values[index_of(at)]);
}

__global__ void write_buffer(const int* at, int* values, int* seen) {
    if (const int i = index_of(at)) values[i] = 7;
}

__global__ void update_buffer(const int* at, int* values, int* seen) {
    if (const int i = index_of(at)) *seen = atomicAdd(&values[i], 7);
}

__global__ void read_vector(const int* at, int* values, int* seen) {
    if (const int i = index_of(at)) {
        const int2 pair = *(int2*)(values + i);
        *seen = pair.x + pair.y;
    }
}

__global__ void read_bytes(const int* at, int* values, int* seen) {
    if (const int i = index_of(at)) *seen = ((signed char*)values)[4 * i];
}

__global__ void either_buffer(const int* at, int* values, int* seen) {
    if (const int i = index_of(at)) (at[1] ? seen : values)[i] = 7;
}

__global__ void static_shared(const int* at, int* values, int* seen) {
    __shared__ int tile[4], neighbour[4];
    if (threadIdx.x < 4) tile[threadIdx.x] = neighbour[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    atomicAdd(seen, tile[index_of(at)] + neighbour[at[1]]);
}

__global__ void dynamic_shared(const int* at, int* values, int* seen) {
    extern __shared__ int tile[];
    if (threadIdx.x < 4) tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    atomicAdd(seen, tile[index_of(at)]);
}

__global__ void local_array(const int* at, int* values, int* seen) {
    const int own[4] = {values[0], values[1], values[2], values[3]};
    atomicAdd(seen, own[index_of(at)]);
}

__device__ int counters[4] = {1, 2, 3, 4};
__constant__ int weights[4] = {1, 2, 3, 4};

__global__ void device_variable(const int* at, int* values, int* seen) {
    atomicAdd(seen, counters[index_of(at)]);
}

__global__ void constant_variable(const int* at, int* values, int* seen) {
    atomicAdd(seen, weights[index_of(at)]);
}

__device__ __noinline__ int fetch(const int* from, int i) {
    return from[i];
}

__device__ __noinline__ const int* second(const int* from) {
    return from + 1;
}

__global__ void called_with_buffer(const int* at, int* values, int* seen) {
    atomicAdd(seen, fetch(second(values), index_of(at) - 1));
}

__global__ void called_with_shared(const int* at, int* values, int* seen) {
    __shared__ int tile[4];
    if (threadIdx.x < 4) tile[threadIdx.x] = fetch(values, threadIdx.x);
    __syncthreads();
    atomicAdd(seen, fetch(tile, index_of(at)));
}

__global__ void called_with_local(const int* at, int* values, int* seen) {
    const int own[4] = {values[0], values[1], values[2], values[3]};
    atomicAdd(seen, fetch(own, index_of(at)));
}

__device__ __noinline__ int descend(const int* from, int depth, int i) {
    return depth > 0 ? descend(from, depth - 1, i) ^ descend(from, depth - 2, 0) : from[i];
}

__global__ void recursive(const int* at, int* values, int* seen) {
    atomicAdd(seen, descend(values, at[1] + 1, index_of(at)));
}

__global__ void kept_in_an_array(const int* at, int* values, int* seen) {
    int* both[3] = {values, seen, values};
    if (const int i = index_of(at)) both[at[1]][i] = 7;
}

// Past the end, zeros never stop it.
__global__ void search(const int* at, int* values, int* seen) {
    long long i = index_of(at);
    while (values[i] != 4) ++i;
    atomicAdd(seen, 1);
}

__global__ void trusting(const int* at, int* values, int* seen) {
    if (values[index_of(at)] == 0) __trap();
}

__global__ void asserting(const int* at, int* values, int* seen) {
    assert(values[index_of(at)] != 0);
}

__global__ void stepping(const int* at, int* values, int* seen) {
    const int step = values[index_of(at)];
    for (int i = 0; i < 4; i += step) atomicAdd(seen, i == 3);
}

// The same, with a call between the read and what it leads to.
__global__ void search_by_calls(const int* at, int* values, int* seen) {
    for (int i = index_of(at); fetch(values, i) != 4;) ++i;
    atomicAdd(seen, 1);
}

__global__ void trusting_a_callee(const int* at, int* values, int* seen) {
    if (fetch(values, index_of(at)) == 0) __trap();
}

__device__ __noinline__ void insist(int value) {
    assert(value != 0);
}

__global__ void asserting_in_a_callee(const int* at, int* values, int* seen) {
    insist(values[index_of(at)]);
}
