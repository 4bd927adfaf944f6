__device__ uchar4 brighter(uchar4 now, uchar4 old, float decay) {
    // Rounding down lets a trail reach zero; rounding to nearest would leave a ghost for ever.
    const auto keep = [decay](unsigned now, unsigned old) { return max(now, unsigned(old * decay)); };
    return make_uchar4(keep(now.x, old.x), keep(now.y, old.y), keep(now.z, old.z), keep(now.w, old.w));
}

/// Dims `history` by `decay`, from 0 to 1, then raises each of its channels to at least that of `color`.
extern "C" __global__ void trail(int width, int height, float decay, cudaTextureObject_t color,
                                 cudaSurfaceObject_t history) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const uchar4 old = surf2Dread<uchar4>(history, x * sizeof(uchar4), y);
    surf2Dwrite(brighter(tex2D<uchar4>(color, x, y), old, decay), history, x * sizeof(uchar4), y);
}
