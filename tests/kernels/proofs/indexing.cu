// Ways of indexing, each of which stays inside for some values and not for others.

__global__ void scale(int count, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) output[i] = 2 * input[i];
}

__global__ void strided(int count, const float* input, float* output) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += blockDim.x * gridDim.x) output[i] = input[i];
}

__global__ void vectors(int count, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (4 * i < count) reinterpret_cast<float4*>(output)[i] = reinterpret_cast<const float4*>(input)[i];
}

__global__ void transposed(int count, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, width = count / 4;
    if (i < count) output[i % width * 4 + i / width] = input[i];
}

__global__ void clamped(int count, const float* input, float* output) {
    const int i = min(blockIdx.x * blockDim.x + threadIdx.x, count - 1);
    output[i] = input[max(i - 1, 0)] + input[min(i + 1, count - 1)];
}

__global__ void summed(int count, const float* input, float* output) {
    float sum = 0;
    for (int i = 0; i < count; ++i) sum += sinf(input[i]);
    output[0] = sum;
}

__global__ void looked_up(int count, const float* input, float* output) {
    if (threadIdx.x == 0) output[0] = input[int(input[0])];
}

__global__ void looked_up_with_care(int count, const float* input, float* output) {
    if (threadIdx.x == 0) output[0] = input[min(max(int(input[0]), 0), count - 1)];
}

struct Plane {
    float* pixels;
    int2 size;
    int pitch;
};

__global__ void fill_plane(Plane plane) {
    const int x = threadIdx.x, y = blockIdx.x;
    if (x >= plane.size.x || y >= plane.size.y) return;
    plane.pixels[y * plane.pitch + x] = 1;
}

// The product wraps around in 32 bits.
__global__ void spread(unsigned step, float* output) { output[threadIdx.x * step] = 1; }

__global__ void reverse(float* values) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void paint(int width, cudaSurfaceObject_t output) {
    if (threadIdx.x < width) surf2Dwrite(1.0f, output, threadIdx.x * sizeof(float), blockIdx.x);
}

__global__ void mark_all(float* marks) { marks[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

// nvcc makes one load of 16 bytes of these three.
__global__ void sum_of_three(float* values) {
    extern __shared__ float three[];
    three[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = three[0] + three[1] + three[2];
}
