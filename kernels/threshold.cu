#include "luma.cuh"

/// Makes a pixel white if its luma is at least `level`, and black otherwise, and keeps its alpha.
extern "C" __global__ void threshold(int width, int height, unsigned level, cudaTextureObject_t color,
                                     cudaSurfaceObject_t mask) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const uchar4 pixel = tex2D<uchar4>(color, x, y);
    const unsigned char shade = luma(pixel) >= level ? 255 : 0;
    surf2Dwrite(make_uchar4(shade, shade, shade, pixel.w), mask, x * sizeof(uchar4), y);
}
