// Copies `at[2]` of 16 bytes from `values + at[0]` to `tile + at[1]`, and zeros for the rest.
__global__ void copy_async(const int* at, const int* values, int* seen) {
#if __CUDA_ARCH__ >= 800
    __shared__ __align__(16) int tile[4];
    for (int i = 0; i < 4; ++i) tile[i] = 9;
    const unsigned to = __cvta_generic_to_shared(tile + at[1]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(values + at[0]), "r"(at[2]) : "memory");
    asm volatile("cp.async.wait_all;" ::: "memory");
    for (int i = 0; i < 4; ++i) seen[i] = tile[i];
#endif
}
