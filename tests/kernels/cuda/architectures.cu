// Kernels that differ from one GPU to another.

__constant__ int bias;
__device__ int kept;

__global__ void tell(int* out) {
#ifdef __CUDA_ARCH__
    *out = kept = __CUDA_ARCH__ + bias;
#endif
}

// The simulator has no clusters, so it runs this kernel's older branch.
__global__ void use_clusters(int* out) {
    unsigned rank = 0;
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
#endif
    *out = kept + bias + rank;
}
