__global__ void fade(int width, int height, float amount, cudaTextureObject_t input, cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    const uchar4 c = tex2D<uchar4>(input, x, y);
    surf2Dwrite(make_uchar4(c.x * amount, c.y * amount, c.z * amount, c.w), output, x * sizeof(uchar4), y);
}
