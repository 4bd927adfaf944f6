// Small steps on float textures whose results are exact, for testing how graphs run them.

#define TEXEL                                              \
    const int x = blockIdx.x * blockDim.x + threadIdx.x;   \
    const int y = blockIdx.y * blockDim.y + threadIdx.y;   \
    if (x >= width || y >= height) return

__global__ void affine(int width, int height, float gain, float offset, cudaTextureObject_t input, cudaSurfaceObject_t output) {
    TEXEL;
    surf2Dwrite(tex2D<float>(input, x, y) * gain + offset, output, x * sizeof(float), y);
}

__global__ void add_to(int width, int height, cudaTextureObject_t input, cudaSurfaceObject_t total) {
    TEXEL;
    const float before = surf2Dread<float>(total, x * sizeof(float), y);
    surf2Dwrite(before + tex2D<float>(input, x, y), total, x * sizeof(float), y);
}

__global__ void count_up(int length, const float* input, float* total) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < length) total[i] += input[i] + 1.0f;
}
