#include <cstdio>

typedef cudaTextureObject_t Tex;
typedef cudaSurfaceObject_t Surf;

__global__ void reads(Tex bytes, Tex chars, Tex ints, Tex gather, Tex lod, Tex grad, Tex line, Tex fetch, Tex volume,
                      Tex lines, Tex layers, float* out) {
    float x = threadIdx.x;
    float2 d = {x, x};
    *out = tex2D<uchar4>(bytes, x, x).x + tex2D<char4>(chars, x, x).x + tex2D<int>(ints, x, x) +
           tex2Dgather<float4>(gather, x, x).x + tex2DLod<float>(lod, x, x, 1) + tex2DGrad<uint2>(grad, x, x, d, d).x +
           tex1D<short>(line, x) + tex1Dfetch<float>(fetch, x) + tex3D<ushort2>(volume, x, x, x).y +
           tex1DLayered<float>(lines, x, 1) + tex2DLayered<float4>(layers, x, x, 1).z;
}

__global__ void unclear(Tex unused, Tex two_ranks, Tex two_classes, Tex cube, Tex stored, Tex* table, float* out) {
    *out = tex1D<float>(two_ranks, 0) + tex2D<float>(two_ranks, 0, 0) + tex2D<float>(two_classes, 0, 0) +
           tex2D<int>(two_classes, 1, 0) + texCubemap<float>(cube, 0, 0, 1) + tex2D<float>(stored, 0, 0);
    *table = stored;
}

struct View { Tex map; float* data; };
__device__ __noinline__ float sample(Tex t, float x) { return tex3D<float>(t, x, x, x); }
__device__ __noinline__ void fill(const View& view, int i) { view.data[i] = tex1D<int>(view.map, i); }
__device__ __noinline__ float* row(float* base, int y) { return base + 64 * y; }

__global__ void followed(Tex a, Tex b, Tex c, Tex d, Tex called, View view, float* rows, float* source, int n) {
    Tex turn = n > 3 ? a : b;
    Tex list[] = {c, d, c};
    float sum = sample(called, n) + source[n];
    for (int i = 0; i < n; ++i) {
        sum += tex2D<float>(turn, i, 0) + tex2DLayered<uint>(list[i % 3], i, 0, 0);
        turn = sum > 1 ? b : turn;
    }
    fill(view, n);
    row(rows, n)[0] = sum;
}

__global__ void misnamed(unsigned long long raw, Tex really_a_surface, unsigned long long count) {
    surf2Dwrite(tex2D<float>(raw, count, 0), really_a_surface, 0, 0);
}

__device__ void (*hook)(float*, const float*);

__global__ void writes(float* loaded, float* stored, int* atomic, const float* cast, float* printed, float* hooked,
                       const float* hooked_const, float* to_shared, Surf in, Surf out) {
    __shared__ float tile[32];
    tile[threadIdx.x] = to_shared[threadIdx.x];
    __syncthreads();
    stored[threadIdx.x] = loaded[threadIdx.x] + tile[31 - threadIdx.x];
    atomicAdd(atomic, 1);
    *const_cast<float*>(cast) = 0;
    printf("%p", printed);
    hook(hooked, hooked_const);
    surf3Dwrite(surf1DLayeredread<int>(in, 0, 0), out, 0, 0, 0);
}

template <class T> __device__ T at(Surf s, int x) { return surf2Dread<T>(s, x * sizeof(T), 0); }

__global__ void surface_x(Surf s, const int* table, int offset, int stride, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    surf2Dwrite(surf2DLayeredread<float>(s, x, 1, 0), s, x * 4, 0);  // wrong
    surf2Dwrite(make_float4(0, 0, 0, 0), s, x * 4, 0);               // wrong
    surf1Dwrite(1.0f, s, min(x + offset, width - 1));                // wrong
    surf3Dwrite(1.0f, s, x % width, x / width, 0);                   // wrong
    for (int i = x; i < width; i += blockDim.x * gridDim.x) surf2Dwrite(1, s, i, 2);  // wrong
    surf2Dwrite(1.0f, s, 2, 0);                                      // wrong
    surf2Dwrite(1.0f, s, x * 4 + 1, 0);                              // wrong
    surf2Dwrite(1.0f, s, table[x] * 12 - 2, 0);                      // wrong
    surf2Dwrite(1.0f, s, x * 8 + 4, 0);
    surf2Dwrite(at<float4>(s, x), s, x << 4, 0);
    surf2Dwrite((unsigned char)1, s, x, 0);
    surf2Dwrite(1.0f, s, x * 4 + offset, 0);
    surf2Dwrite(1.0f, s, x * stride, 0);
    surf2Dwrite(1.0f, s, table[x], 0);
    surf2Dwrite(1.0f, s, offset, x);
    surf2Dwrite(1.0f, s, x & ~3, 0);
    surf2Dwrite(1.0f, s, x - x % 4, 0);
    surf2DLayeredwrite(1.0f, s, x * 4, 0, x);
}

__global__ void every_fourth_byte(Surf s) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x % 4 == 0) surf2Dwrite(1.0f, s, x, 0);
    if (x == 0) surf2Dwrite(1.0f, s, x, 1);
    surf2Dwrite(1.0f, s, x % 4 == 0 ? x : 0, 2);
    if (x & 3) return;
    surf2Dwrite(1.0f, s, x, 3);
}

__global__ void mosaic(Surf s, float* gains) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) gains[2] = 1;
    surf2Dwrite(x % 2 == 0 ? gains[0] : sqrtf(gains[1]), s, x, 0);
}

__global__ void difference(const char* in, char* out, int n) {
    const char* found = in;
    while (*found != n) found += *found;
    out[found - in] = 1;
}

struct Pair {
    float* written;
    float* updated;
};

__device__ __noinline__ void put(float* to, const float* from) { *to = *from; }

__global__ void stores(float* stored, float* summed, int* atomic, float* called, float* source, float* hooked,
                       float* unused, Pair pair, Surf out, Surf updated, float* copied, char* text) {
    __shared__ float tile[32];
    stored[threadIdx.x] = 1;
    summed[threadIdx.x] += 1;
    atomicAdd(atomic, 1);
    put(called, source);
    *hooked = 1;
    hook(hooked, nullptr);
    *pair.written = ++*pair.updated;
    surf2Dwrite(1, out, 0, 0);
    surf2Dwrite(surf2Dread<int>(updated, 0, 0) + 1, updated, 0, 0);
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((unsigned)__cvta_generic_to_shared(tile)), "l"(copied));
#else
    tile[0] = *copied;
#endif
    copied[1] = tile[threadIdx.x];
    text[0] = 'a';
    printf("%s", text);
}
