// Kernels whose accesses the guard must check, and one whose launch is proved.

__global__ void gather(int count, const int* indices, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) output[i] = input[indices[i]];
}

// Data says where the stencil lies, so none of its 25 reads can be proved.
__global__ void stencil(int width, int height, const int* indices, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width * height) return;
    const float* centre = input + indices[i];
    float sum = 0;
    for (int y = -2; y <= 2; ++y) {
        for (int x = -2; x <= 2; ++x) sum += centre[y * width + x];
    }
    output[i] = sum;
}

__global__ void clamped_stencil(int width, int height, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % width, y = i / width;
    if (y >= height) return;
    float sum = 0;
    for (int v = -2; v <= 2; ++v) {
        for (int u = -2; u <= 2; ++u) {
            sum += input[min(max(y + v, 0), height - 1) * width + min(max(x + u, 0), width - 1)];
        }
    }
    output[i] = sum;
}
