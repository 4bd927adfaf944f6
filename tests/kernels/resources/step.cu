// Adds to each byte, and wraps.
extern "C" __global__ __launch_bounds__(256) void step(unsigned width, unsigned height, unsigned amount,
                                                       cudaTextureObject_t from, cudaSurfaceObject_t to) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    const uchar4 texel = tex2D<uchar4>(from, x + 0.5f, y + 0.5f);
    surf2Dwrite(make_uchar4(texel.x + amount, texel.y + amount, texel.z + amount, texel.w + amount), to, x * 4, y);
}

// Works for a while, so that the frame is submitted in full, and then faults.
extern "C" __global__ void fault(bool is_armed, cudaSurfaceObject_t to) {
    surf2Dwrite(0, to, 0, 0);
    if (!is_armed) return;
    for (int nap = 0; nap < 300; ++nap) __nanosleep(1000000);
    __trap();
}
