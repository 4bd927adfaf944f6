__global__ void fade(int width, int height, float amount, cudaTextureObject_t input, cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    const uchar4 texel = tex2D<uchar4>(input, x, y);
    surf2Dwrite(make_uchar4(texel.x * amount, texel.y * amount, texel.z * amount, texel.w), output, x * 4, y);
}

__global__ void sum(const int* values, size_t count, int* total) {
    int sum = 0;
    for (size_t i = 0; i < count; ++i) sum += values[i];
    *total = sum;
}

// Only its body shows that `from` is never written.
__global__ void copy_first(int* from, int* to) { *to = *from; }

__global__ void load_first(cudaSurfaceObject_t image, float* value) { *value = surf2Dread<float>(image, 0, 0); }

__global__ void sample(cudaTextureObject_t image, float x, float* value) { *value = tex2D<float>(image, x, 0.5f); }

__global__ void fetch_second(cudaTextureObject_t values, float* value) { *value = tex1Dfetch<float>(values, 1); }

__global__ void sample_second(cudaTextureObject_t line, float* value) { *value = tex1D<float>(line, 1.5f); }
