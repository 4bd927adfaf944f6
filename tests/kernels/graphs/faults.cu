// Kernels that go wrong on purpose.

__global__ void store_at(long long index, float* values) {
    values[index] = 1.0f;
}

__global__ void first_row_only(cudaSurfaceObject_t output) {
    if (threadIdx.y == 0 && threadIdx.x < 4) surf2Dwrite(1.0f, output, threadIdx.x * sizeof(float), 0);
}

__global__ void spin(const volatile int* flag) {
    while (*flag == 0) {}
}

__global__ void __launch_bounds__(64) narrow(cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    surf2Dwrite(blockDim.x * blockDim.y, output, x * sizeof(unsigned), y, cudaBoundaryModeZero);
}

// It reads in two ways, so the body does not settle which.
__global__ void read_either(bool as_floats, cudaTextureObject_t input, float* first) {
    *first = as_floats ? tex2D<float>(input, 0, 0) : tex2D<unsigned char>(input, 0, 0);
}

// Keeps the GPU busy.
__global__ void nap(int milliseconds, unsigned* values) {
#if __CUDA_ARCH__ >= 700
    for (int nap = 0; nap < milliseconds; ++nap) __nanosleep(1000000);
#endif
    values[threadIdx.x % 4] = 1;
}
