__device__ uchar4 distance(uchar4 now, uchar4 then) {
    return make_uchar4(abs(now.x - then.x), abs(now.y - then.y), abs(now.z - then.z), now.w);
}

/// Shows how far each colour channel has moved between two frames, with the alpha of the current one.
extern "C" __global__ void difference(int width, int height, cudaTextureObject_t current,
                                      cudaTextureObject_t previous, cudaSurfaceObject_t change) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    surf2Dwrite(distance(tex2D<uchar4>(current, x, y), tex2D<uchar4>(previous, x, y)), change, x * sizeof(uchar4), y);
}
