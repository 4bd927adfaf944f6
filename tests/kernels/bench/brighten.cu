/// Adds `amount` to each colour channel, wrapping round. It is about the least work that a node can do.
extern "C" __global__ void brighten(int width, int height, int amount, cudaTextureObject_t input,
                                    cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const uchar4 pixel = tex2D<uchar4>(input, x, y);
    const uchar4 brighter = make_uchar4(pixel.x + amount, pixel.y + amount, pixel.z + amount, pixel.w);
    surf2Dwrite(brighter, output, x * sizeof(uchar4), y);
}
