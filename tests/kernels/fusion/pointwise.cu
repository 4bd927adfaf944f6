// Kernels that keep to their thread's own element, in all the ways in which people write that.

#include "common.cuh"

KERNEL(brighten, Texture bytes, Surface bytes_out) {
    PIXEL;
    const uchar4 p = tex2D<uchar4>(bytes, x, y);
    put(bytes_out, x, y, make_uchar4(p.x + 77, p.y + 1, p.z * 3, p.w));
}

KERNEL(mix, Texture bytes, Surface bytes_b, Surface bytes_out) {
    PIXEL;
    const uchar4 p = tex2D<uchar4>(bytes, x + 0.5f, y + 0.5), q = surf2Dread<uchar4>(bytes_b, 4 * x, y);
    put(bytes_out, x, y, make_uchar4(p.x - q.y, max(p.y, q.x), p.z ^ q.z, q.w));
}

KERNEL(as_word, Surface bytes, Surface bytes_out) {
    PIXEL;
    put(bytes_out, x, y, surf2Dread<unsigned>(bytes, 4 * min(x, w - 1), y) * 2654435761u);
}

KERNEL(matrix, Texture bytes, Surface bytes_out) {
    PIXEL;
    const float4 p = tex2D<float4>(bytes, x, y);
    const auto row = [k](float a, float b, float c) { return to_byte(1.6f * a - k * b - 0.2f * c); };
    put(bytes_out, x, y, make_uchar4(row(p.x, p.y, p.z), row(p.y, p.z, p.x), row(p.z, p.x, p.y), 255));
}

KERNEL(to_floats, Texture bytes, Surface floats_out) {
    PIXEL;
    put(floats_out, x, y, tex2D<float4>(bytes, x, y));
}

KERNEL(to_bytes, Texture floats, Surface bytes_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    put(bytes_out, x, y, make_uchar4(to_byte(p.x), to_byte(p.y), to_byte(p.z), to_byte(p.w)));
}

/// Its products must not be contracted into the sums of `lift`.
KERNEL(scale, Texture floats, Surface floats_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    put(floats_out, x, y, make_float4(p.x * k, p.y * 1.7f, p.z * p.x, p.w));
}

KERNEL(lift, Texture floats, Surface floats_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    put(floats_out, x, y, make_float4(p.x + k, p.y - 0.3f, p.z + p.y, p.w));
}

/// One product is both summed and stored, in the channel that `opaque` and `luma` ignore.
KERNEL(both_uses, Texture floats, Surface floats_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    const float product = p.x * 1.7f;
    put(floats_out, x, y, make_float4(product - p.y, p.y * 1.7f - k, k * k - p.z, product));
}

KERNEL(opaque, Texture floats, Surface floats_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    put(floats_out, x, y, make_float4(p.x, p.y, 0.37f, 1));
}

/// A compiler that saw the constants of `opaque` would work these out by itself.
KERNEL(roughly, Texture floats, Surface floats_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    put(floats_out, x, y, make_float4(p.x * p.w, __fdividef(p.y, p.z) - k, __powf(p.z, 0.45f), __expf(p.w)));
}

KERNEL(vignette, Texture floats, Surface floats_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    const float u = x * (2.0f / w) - 1, v = y * (2.0f / h) - 1, gain = 1 - k * (u * u + v * v);
    put(floats_out, x, y, make_float4(p.x * gain, p.y * gain, blockIdx.x + gridDim.y, threadIdx.y * blockDim.x));
}

KERNEL(to_halves, Texture floats, Surface halves_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    const auto bits = [](float v) { return __half_as_ushort(v); };
    put(halves_out, x, y, make_ushort4(bits(p.x), bits(p.y), bits(p.z), bits(p.w)));
}

KERNEL(from_halves, Texture halves, Surface floats_out) {
    PIXEL;
    put(floats_out, x, y, tex2D<float4>(halves, x, y));
}

KERNEL(luma, Texture floats, float* gray_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    gray_out[i] = 0.3f * p.x + 0.6f * p.y + 0.1f * p.z;
}

KERNEL(split, Texture floats, float* gray_out, float* gray_more) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    gray_out[i] = p.x;
    gray_more[i] = p.w * k;
}

KERNEL(flat_sum, const float* __restrict__ gray, const float* __restrict__ gray_b, float* __restrict__ gray_out) {
    ELEMENT;
    gray_out[i] = gray[i] + gray_b[i];
}

KERNEL(flat_stride, const float* gray, float* gray_out) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < w * h; i += blockDim.x * gridDim.x) gray_out[i] = gray[i] * k;
}

KERNEL(flat_long, const float* gray, float* gray_out) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < size_t(w) * h) gray_out[i] = gray ? -gray[i] : 0;
}

KERNEL(flat_rows, const float* gray, Surface floats_out) {
    ELEMENT;
    put(floats_out, i % w, i / w, make_float4(gray[i], k, i, gray[i] * gray[i]));
}

KERNEL(flat_long_stride, const float* gray, float* gray_out) {
    const long long stride = (long long)blockDim.x * gridDim.x, count = (long long)w * h;
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) gray_out[i] = gray[i] + k;
}

KERNEL(flat_ranked_blocks, const float* gray, float* gray_out) {
    const int i = (blockIdx.x + blockIdx.y * gridDim.x) * blockDim.x + threadIdx.x;
    if (i < w * h) gray_out[i] = gray[i] + k;
}

KERNEL(flat_tests_its_row, const float* gray, float* gray_out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % w, y = i / w;
    if (y < h) gray_out[y * w + x] = gray[y * w + x] + x;
}

KERNEL(short_products, const float* gray, float* gray_out) {
    const int x = __mul24(blockIdx.x, blockDim.x) + threadIdx.x, y = __umul24(blockIdx.y, blockDim.y) + threadIdx.y;
    if (x < w && y < h) gray_out[__umul24(y, w) + x] = gray[__mul24(y, w) + x] + k;
}

__device__ __noinline__ float wave(float v) { return sinf(v * 1e6f); }

KERNEL(flat_branches, const float* gray, float* gray_out) {
    ELEMENT;
    if (gray[i] > k) {
        gray_out[i] = wave(gray[i]);
        return;
    }
    for (int round = 0; round < w % 5; ++round) k = k * gray[i] + 1;
    asm volatile("st.f32 [%0], %1;" ::"l"(gray_out + i), "f"(k));
}

KERNEL(flat_in_place, float* gray_copied) {
    ELEMENT;
    gray_copied[i] += k;
}

KERNEL(flat_to_doubles, const float* gray, double* doubles_out) {
    ELEMENT;
    doubles_out[i] = gray[i] * 1.1;
}

KERNEL(flat_from_doubles, const double* doubles, float* gray_out) {
    ELEMENT;
    gray_out[i] = doubles[i] * k - 0.1;
}

KERNEL(to_planes, Texture floats, __half* planes_out) {
    PIXEL;
    const float4 p = tex2D<float4>(floats, x, y);
    planes_out[i] = p.x, planes_out[w * h + i] = p.y, planes_out[2 * w * h + i] = p.z;
}

KERNEL(normalize_planes, const __half* planes, __half* planes_out) {
    PIXEL;
    for (int c = 0; c < 3; ++c) planes_out[(c * h + y) * w + x] = (float(planes[(c * h + y) * w + x]) - k) * (c + 2);
}

KERNEL(flat_from_planes, const __half* planes, float* gray_out) {
    ELEMENT;
    gray_out[i] = planes[i] * planes[2 * w * h + i] - planes[w * h + i];
}

KERNEL(to_rgb, Texture bytes, uchar3* rgb_out) {
    PIXEL;
    const uchar4 p = tex2D<uchar4>(bytes, x, y);
    rgb_out[i] = make_uchar3(p.z, p.y, p.x);
}

__device__ unsigned char squares[16] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225};
__constant__ int steps[4] = {3, 5, 7, 11};

KERNEL(flat_tables, const uchar3* rgb, uchar3* rgb_out) {
    ELEMENT;
    const uchar3 p = rgb[i];
    rgb_out[i] = make_uchar3(squares[p.x >> 4], p.y + steps[p.z & 3], static_cast<signed char>(p.z) >> 2);
}

KERNEL(from_rgb, const uchar3* rgb, Surface bytes_out) {
    PIXEL;
    put(bytes_out, x, y, make_uchar4(rgb[i].x, rgb[i].y, rgb[i].z, 255));
}
