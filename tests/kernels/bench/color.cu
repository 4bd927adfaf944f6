// The steps of a colour pipeline, each as a kernel of its own, and each chain of them as one kernel fused by hand.

#include <cuda_fp16.h>

/// Where a pixel is, and the one value that every step takes.
struct At {
    int x, y, width, height;
    float amount;
};

__device__ float falloff(At at) {
    const float u = at.x * (2.0f / at.width) - 1, v = at.y * (2.0f / at.height) - 1;
    return 1 - 0.3f * (u * u + v * v);
}

__device__ float3 mixed(float r, float g, float b) {
    return {1.6f * r - 0.4f * g - 0.2f * b, 1.5f * g - 0.3f * r - 0.2f * b, 1.6f * b - 0.1f * r - 0.5f * g};
}

__device__ uchar4 black(uchar4 p, At) { return make_uchar4(max(p.x - 16, 0), max(p.y - 16, 0), max(p.z - 16, 0), p.w); }

__device__ uchar4 balance(uchar4 p, At at) {
    const auto gained = [at](float v) { return fminf(v * at.amount, 255); };
    return make_uchar4(gained(p.x * 1.9f), gained(p.y), gained(p.z * 1.6f), p.w);
}

__device__ uchar4 matrix(uchar4 p, At) {
    const auto clamped = [](float v) { return fminf(fmaxf(v, 0), 255); };
    const float3 c = mixed(p.x, p.y, p.z);
    return make_uchar4(clamped(c.x), clamped(c.y), clamped(c.z), p.w);
}

__device__ uchar4 vignette(uchar4 p, At at) {
    return make_uchar4(p.x * falloff(at), p.y * falloff(at), p.z * falloff(at), p.w);
}

__device__ uchar4 fade(uchar4 p, At) {
    const int luma = (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
    return make_uchar4((luma + p.x) / 2, (luma + p.y) / 2, (luma + p.z) / 2, p.w);
}

__device__ uchar4 finish(uchar4 p, At) { return make_uchar4(255 - p.x, 255 - p.y, 255 - p.z, p.w); }

__device__ float4 black(float4 p, At) {
    return {fmaxf(p.x - 0.06f, 0), fmaxf(p.y - 0.06f, 0), fmaxf(p.z - 0.06f, 0), p.w};
}

__device__ float4 balance(float4 p, At at) { return {p.x * 1.9f * at.amount, p.y * at.amount, p.z * 1.6f * at.amount, p.w}; }

__device__ float4 matrix(float4 p, At) {
    const float3 c = mixed(p.x, p.y, p.z);
    return {c.x, c.y, c.z, p.w};
}

__device__ float4 vignette(float4 p, At at) { return {p.x * falloff(at), p.y * falloff(at), p.z * falloff(at), p.w}; }

__device__ float4 fade(float4 p, At at) { return {p.x + at.amount, p.y + at.amount, p.z + at.amount, p.w}; }

__device__ float4 finish(float4 p, At) {
    return {__powf(fabsf(p.x), 0.45f), __powf(fabsf(p.y), 0.45f), __powf(fabsf(p.z), 0.45f), p.w};
}

template <class Pixel>
__device__ Pixel all(Pixel p, At at) {
    return finish(fade(vignette(matrix(balance(black(p, at), at), at), at), at), at);
}

/// `input` is six times as wide as the result.
__device__ float4 resized(cudaTextureObject_t input, At at) {
    const auto tap = [=](int dx, int dy) { return tex2D<float4>(input, 6 * at.x + dx, at.y * 3.375f + dy); };
    const float4 a = tap(1, 1), b = tap(4, 1), c = tap(1, 2), d = tap(4, 2);
    return {(a.x + b.x + c.x + d.x) / 4, (a.y + b.y + c.y + d.y) / 4, (a.z + b.z + c.z + d.z) / 4, 1};
}

__device__ void write_planes(float4 p, At at, __half* planes) {
    const int index = at.y * at.width + at.x, plane = at.width * at.height;
    planes[index] = (p.x - 0.485f) / 0.229f;
    planes[plane + index] = (p.y - 0.456f) / 0.224f;
    planes[2 * plane + index] = (p.z - 0.406f) / 0.225f;
}

__device__ uchar4 smoothed(cudaTextureObject_t input, At at) {
    int3 sum = {};
    for (int tap = 0; tap < 9; ++tap) {
        const uchar4 p = tex2D<uchar4>(input, at.x + tap % 3 - 1, at.y + tap / 3 - 1);
        sum = {sum.x + p.x, sum.y + p.y, sum.z + p.z};
    }
    return make_uchar4(sum.x / 9, sum.y / 9, sum.z / 9, 255);
}

template <class Pixel>
__device__ void write(Pixel p, At at, cudaSurfaceObject_t output) {
    surf2Dwrite(p, output, at.x * sizeof p, at.y);
}

#define KERNEL(name, Output, work)                                                                                  \
    extern "C" __global__ void name(int width, int height, float amount, cudaTextureObject_t input, Output output) { \
        const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;             \
        if (x >= width || y >= height) return;                                                                      \
        const At at = {x, y, width, height, amount};                                                                \
        work;                                                                                                       \
    }

#define STEP(step)                                                                                 \
    KERNEL(step##_uchar4, cudaSurfaceObject_t, write(step(tex2D<uchar4>(input, x, y), at), at, output)) \
    KERNEL(step##_float4, cudaSurfaceObject_t, write(step(tex2D<float4>(input, x, y), at), at, output))

STEP(black)
STEP(balance)
STEP(matrix)
STEP(vignette)
STEP(fade)
STEP(finish)
STEP(all)

KERNEL(smooth, cudaSurfaceObject_t, write(smoothed(input, at), at, output))
KERNEL(resize, cudaSurfaceObject_t, write(resized(input, at), at, output))
KERNEL(to_tensor, __half*, write_planes(tex2D<float4>(input, x, y), at, output))
KERNEL(all_to_tensor, __half*, write_planes(matrix(balance(resized(input, at), at), at), at, output))
