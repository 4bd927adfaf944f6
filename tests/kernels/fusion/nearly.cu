// Kernels that nearly keep to their thread's own element. A launch of one may start or end a fused one, or neither.

#include "common.cuh"

KERNEL(blur, Texture bytes, Surface bytes_out) {
    PIXEL;
    unsigned sum = 0;
    for (int step = -1; step <= w % 3; ++step) sum += tex2D<uchar4>(bytes, x + step, y - step).y;
    const uchar4 p = tex2D<uchar4>(bytes, x, y);
    put(bytes_out, x, y, make_uchar4(p.x, sum, p.z, p.w));
}

KERNEL(next_texel, Texture floats, Surface floats_out) {
    PIXEL;
    put(floats_out, x, y, tex2D<float4>(floats, x + 1, y));
}

KERNEL(nearly_own_texel, Texture floats, Surface floats_out) {
    PIXEL;
    put(floats_out, x, y, tex2D<float4>(floats, x, y - 0.5f));
}

KERNEL(moved_by_k, Texture floats, Surface floats_out) {
    PIXEL;
    put(floats_out, x, y, tex2D<float4>(floats, x + k, y));
}

KERNEL(mirror, Texture bytes, Surface bytes_out) {
    PIXEL;
    put(bytes_out, w - 1 - x, y, tex2D<uchar4>(bytes, x, y));
}

KERNEL(transpose, const float* gray, float* gray_out) {
    PIXEL;
    gray_out[x * h + y] = gray[i];
}

KERNEL(read_transposed, const float* gray, float* gray_out) {
    PIXEL;
    gray_out[i] = gray[x * h + y];
}

/// Its own element only if the width is even.
KERNEL(flat_shifted, const float* gray, float* gray_out) {
    ELEMENT;
    gray_out[i] = gray[min(i + w % 2, w * h - 1)];
}

KERNEL(flat_first, const float* gray, float* gray_out) {
    ELEMENT;
    gray_out[i] = gray[i] - gray[0];
}

KERNEL(flat_gather, const float* gray, const float* gray_b, float* gray_out) {
    ELEMENT;
    gray_out[i] = gray[__float_as_uint(gray_b[i]) % (w * h)];
}

KERNEL(inside, const float* gray, float* gray_zeroed) {
    PIXEL;
    if (x > 0 && y > 0) gray_zeroed[i] = gray[i];
}

KERNEL(left_half, const float* gray, float* gray_zeroed) {
    PIXEL;
    if (x <= w / 2) gray_zeroed[i] = gray[i];
}

KERNEL(flat_bright, const float* gray, float* gray_zeroed) {
    ELEMENT;
    if (gray[i] > k) gray_zeroed[i] = gray[i];
}

KERNEL(flat_red, const uchar3* rgb, uchar3* rgb_zeroed) {
    ELEMENT;
    rgb_zeroed[i].x = rgb[i].y;
}

KERNEL(flat_atomic, const float* gray, float* gray_zeroed) {
    ELEMENT;
    atomicMax(reinterpret_cast<int*>(gray_zeroed) + i / 2, __float_as_int(gray[i]));
}

KERNEL(flat_barrier, const float* gray, float* gray_out) {
    __shared__ float all[1024];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    all[threadIdx.x] = i < w * h ? gray[i] : 0;
    __syncthreads();
    if (i < w * h) gray_out[i] = all[blockDim.x - 1 - threadIdx.x];
}

KERNEL(flat_shuffle, const float* gray, float* gray_out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float other = __shfl_xor_sync(~0u, i < w * h ? gray[i] : 0, 1);
    if (i < w * h) gray_out[i] = other;
}

/// Each thread takes two elements.
KERNEL(flat_pairs, const float* gray, float* gray_out) {
    for (int i = 2 * (blockIdx.x * blockDim.x + threadIdx.x), end = min(i + 2, w * h); i < end; ++i) gray_out[i] = gray[i];
}

__constant__ float level;

KERNEL(flat_level, const float* gray, float* gray_out) {
    ELEMENT;
    gray_out[i] = gray[i] + level;
}

/// Reads past the end if `k` is large, which only the data shows.
KERNEL(flat_stray, const float* gray, float* gray_out) {
    ELEMENT;
    gray_out[i] = gray[gray[i] == gray[i] && k > 100 ? w * h + (__float_as_uint(gray[i]) & 1) : i];
}
