/// Copies an image, and keeps the device busy for `rounds` steps in each pixel.
extern "C" __global__ void busy(int width, int height, int rounds, cudaTextureObject_t color, cudaSurfaceObject_t copy) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    uchar4 pixel = tex2D<uchar4>(color, x, y);
    unsigned state = x + y;
    for (int round = 0; round < rounds; round++) state = state * state + round;
    pixel.w = state;
    surf2Dwrite(pixel, copy, x * sizeof(uchar4), y);
}
