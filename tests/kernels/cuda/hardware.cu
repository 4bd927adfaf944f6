// What a GPU does otherwise than plain PTX suggests.

struct __align__(32) Wide { double x, y, z, w; };
struct __align__(128) Widest { double x; };

__global__ void aligned_first(Wide wide, double last, double* out) {
    out[0] = wide.x, out[1] = wide.w, out[2] = last;
}

__global__ void aligned_later(double* out, Wide wide, Widest widest, char last) {
    out[0] = wide.x, out[1] = wide.w, out[2] = widest.x, out[3] = last;
}

// Each level takes 120 bytes of an H100's stack, and gives one more than the level below.
__device__ __noinline__ int descend(int levels, volatile int* above) {
    volatile int here[20];
    for (int i = 0; i < 20; i++) here[i] = above[i] + 1;
    return levels == 1 ? here[7] : descend(levels - 1, here) + here[3] - above[3] - 1;
}

__global__ void recurse(int levels, int* out) {
    volatile int top[2000] = {};
    out[threadIdx.x] = descend(levels, top + threadIdx.x);
}
