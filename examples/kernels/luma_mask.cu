/// Sets `mask` to 255 where a pixel's luma is at least `level`, and to 0 elsewhere.
extern "C" __global__ void luma_mask(unsigned count, unsigned level, const uchar4* pixels, unsigned char* mask) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;

    const uchar4 pixel = pixels[index];
    const unsigned luma = (299 * pixel.x + 587 * pixel.y + 114 * pixel.z + 500) / 1000;
    mask[index] = luma >= level ? 255 : 0;
}
