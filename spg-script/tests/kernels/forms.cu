// One small kernel for each way in which a script can pass something.
#define KERNEL extern "C" __global__ void

__device__ int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

KERNEL fade(int width, int height,
            float amount,
            cudaTextureObject_t input,
            cudaSurfaceObject_t output) {
    const int x = thread_x(), y = thread_y();
    if (x >= width || y >= height) return;
    const uchar4 p = tex2D<uchar4>(input, x, y);
    surf2Dwrite(make_uchar4(p.x * amount, p.y * amount, p.z * amount, p.w), output, x * 4, y);
}

KERNEL sample(cudaTextureObject_t input, float2 at, float4* out) { *out = tex2D<float4>(input, at.x, at.y); }

KERNEL volume(cudaSurfaceObject_t out) {
    surf3Dwrite(int(blockIdx.x + 10 * blockIdx.y + 100 * blockIdx.z), out, blockIdx.x * 4, blockIdx.y, blockIdx.z);
}

KERNEL copy_bytes(int count, const unsigned char* from, unsigned char* to) {
    if (thread_x() < count) to[thread_x()] = from ? from[thread_x()] : 0xEE;
}

KERNEL copy_floats(int count, float* from, float* to) {
    if (thread_x() < count) to[thread_x()] = from[thread_x()];
}

KERNEL copy_pairs(const float2* from, float2* to) { *to = *from; }

KERNEL bump(int* scratch, int* out) {
    if (thread_x() == 0) *out = ++*scratch;
}

KERNEL count(int* total) {
    if (thread_x() == 0) ++*total;
}

KERNEL geometry(unsigned* out) {
    unsigned shared_bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes));
    const unsigned sides[] = {blockDim.x, blockDim.y, blockDim.z, gridDim.x, gridDim.y, gridDim.z, shared_bytes};
    for (int i = 0; i < 7; ++i) out[i] = sides[i];
}

KERNEL address(const float* pointer, unsigned long long* out) { *out = (unsigned long long)pointer; }

KERNEL disguised(unsigned long long texture, unsigned long long out) { *(float*)out = tex2D<float>(texture, 1, 0); }

struct Matrix {
    float entries[2][2];
};

KERNEL values(bool flag, char tiny, unsigned short small, size_t large, double wide, float3 color, float4 turn,
              Matrix matrix, double* out) {
    const double all[] = {double(flag), double(tiny), double(small), double(large >> 32), double(unsigned(large)),
                          wide, color.x, color.z, turn.w, matrix.entries[1][0]};
    for (int i = 0; i < 10; ++i) out[i] = all[i];
}

KERNEL many(
    int a0, float a1, int a2, float a3, int a4, float a5, int a6, float a7,
    int a8, float a9, int a10, float a11, int a12, float a13, int a14, float a15,
    int a16, float a17, int a18, float a19, int a20, float a21, int a22, float a23,
    int a24, float a25, int a26, float a27, int a28, float a29, int a30, float a31,
    int a32, float a33, int a34, float a35, int a36, float a37, int a38, float a39,
    int a40, float a41, int a42, float a43, int a44, float a45, int a46, float* out) {
    out[0] = 1 * a0 + 2 * a1 + 3 * a2 + 4 * a3 + 5 * a4 + 6 * a5 + 7 * a6 + 8 * a7 +
             9 * a8 + 10 * a9 + 11 * a10 + 12 * a11 + 13 * a12 + 14 * a13 + 15 * a14 + 16 * a15 +
             17 * a16 + 18 * a17 + 19 * a18 + 20 * a19 + 21 * a20 + 22 * a21 + 23 * a22 + 24 * a23 +
             25 * a24 + 26 * a25 + 27 * a26 + 28 * a27 + 29 * a28 + 30 * a29 + 31 * a30 + 32 * a31 +
             33 * a32 + 34 * a33 + 35 * a34 + 36 * a35 + 37 * a36 + 38 * a37 + 39 * a38 + 40 * a39 +
             41 * a40 + 42 * a41 + 43 * a42 + 44 * a43 + 45 * a44 + 46 * a45 + 47 * a46;
}

namespace filters {
__global__ void nested(int* out) { *out = 7; }
}
