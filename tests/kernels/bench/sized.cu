// Small kernels whose indexing follows from their sizes.

__global__ void add_one(int width, int height, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < width * height) output[i] = input[i] + 1;
}

__global__ void add_one_by_rows(int width, int height, const float* input, float* output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    output[y * width + x] = input[y * width + x] + 1;
}

__global__ void add_one_to_left(int width, int height, const float* input, float* output) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < width * height; i += blockDim.x * gridDim.x) {
        const int x = i % width, y = i / width;
        output[i] = input[y * width + max(x - 1, 0)] + 1;
    }
}
