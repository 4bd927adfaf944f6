// Guarded kernels that take more than buffers.

struct Layers {
    float* planes[3];
    int count;
};

__global__ void clear_layer(Layers layers, const int* at) {
    layers.planes[at[1]][at[0]] = 0;
}

__global__ void optional(const int* at, const int* extra, int* seen) {
    *seen = extra[*at];
}

// `at` is x in bytes, y, and the layer.
__global__ void touch_surface(const int* at, cudaSurfaceObject_t image, float* seen) {
    *seen = surf2Dread<float>(image, at[0], at[1]);
}

__global__ void touch_layers(const int* at, cudaSurfaceObject_t layers) {
    surf2DLayeredwrite(7.0f, layers, at[0], at[1], at[2]);
}

__global__ void note_address(int place, int* values, unsigned long long* table) {
    table[place] = (unsigned long long)values;
}

__global__ void follow_table(const unsigned long long* table, int* seen) {
    seen[threadIdx.x] = ((const int*)table[threadIdx.x])[1];
}

__device__ int total;
__constant__ int steps[2];

__global__ void add_step(const int* at, int* seen) {
    static int launches = 10;
    total += steps[*at];
    seen[0] = total;
    seen[1] = ++launches;
}

__global__ void mark(const int* at, int* marks) {
    marks[at[blockIdx.x]] = 1;
}

// It takes all the registers that a block of 1,024 threads can have.
__global__ void crowded(const int* at, const float* values, float* seen) {
    float kept[48];
#pragma unroll
    for (int i = 0; i < 48; ++i) kept[i] = values[at[i]];
    __syncthreads();
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 48; ++i) sum += kept[i] * kept[47 - i];
    seen[threadIdx.x] = sum;
}

// Each read is proved if its count is no more than `values` has. The write never is.
__global__ void sums(int first, int second, const int* at, const int* values, int* seen) {
    int sum = 0;
    if (first > 0) sum += values[at[0] & (first - 1)];
    if (second > 0) sum += values[at[1] & (second - 1)];
    seen[at[2]] = sum;
}

__global__ void long_sum(int count, const int* at, const int* values, int* seen) {
    int sum = 0;
#pragma unroll 8
    for (int i = 0; i < count; ++i) sum += values[i];
    seen[*at] = sum;
}

// By name, the integer may be given a buffer.
__global__ void optional_address(unsigned long long address, const int* at, int* seen) {
    seen[at[1]] = address ? ((const int*)address)[at[0]] : 7;
}

// A checked read comes between the product and the difference.
__global__ void eliminate(const int* at, float* values) {
    values[at[2]] -= values[at[0]] * values[at[1]];
}
