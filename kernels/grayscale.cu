#include "luma.cuh"

__device__ uchar4 to_gray(uchar4 pixel) {
    const unsigned char level = luma(pixel);
    return make_uchar4(level, level, level, pixel.w);
}

/// Replaces each pixel's colour with its luma, and keeps its alpha.
extern "C" __global__ void grayscale(int width, int height, cudaTextureObject_t color, cudaSurfaceObject_t gray) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    surf2Dwrite(to_gray(tex2D<uchar4>(color, x, y)), gray, x * sizeof(uchar4), y);
}
