/// Turns each pixel's colour to its negative, and keeps its alpha.
extern "C" __global__ void invert(int width, int height, cudaTextureObject_t color, cudaSurfaceObject_t negative) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const uchar4 pixel = tex2D<uchar4>(color, x, y);
    surf2Dwrite(make_uchar4(255 - pixel.x, 255 - pixel.y, 255 - pixel.z, pixel.w), negative, x * sizeof(uchar4), y);
}
