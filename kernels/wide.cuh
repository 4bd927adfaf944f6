// Pointwise work on uchar4 images at the speed of a copy.
//
// A pixel a thread keeps too few bytes in flight to fill the memory bus. Surfaces are addressed in bytes and ignore
// the format, so a thread can move four pixels in one 16-byte access instead.
#pragma once

constexpr int QUAD_PIXELS = 4;

struct Quad {
    uchar4 pixels[QUAD_PIXELS];
};

__device__ inline Quad read_quad(cudaSurfaceObject_t surface, int x, int y) {
    const uint4 words = surf2Dread<uint4>(surface, x * sizeof(uchar4), y);
    Quad quad;
    memcpy(&quad, &words, sizeof quad);
    return quad;
}

__device__ inline void write_quad(const Quad& quad, cudaSurfaceObject_t surface, int x, int y) {
    uint4 words;
    memcpy(&words, &quad, sizeof words);
    surf2Dwrite(words, surface, x * sizeof(uchar4), y);
}

template <class Function, class... Quads>
__device__ Quad map_quad(Function function, const Quads&... quads) {
    Quad result;
    for (int i = 0; i < QUAD_PIXELS; ++i) result.pixels[i] = function(quads.pixels[i]...);
    return result;
}

/// Sets each pixel of `output` to `function` of the inputs' pixels. Launch a thread for every four pixels of a row.
template <class Function, class... Surfaces>
__device__ void map_wide(int width, int height, Function function, cudaSurfaceObject_t output, Surfaces... inputs) {
    const int first = (blockIdx.x * blockDim.x + threadIdx.x) * QUAD_PIXELS;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= height) return;

    if (first + QUAD_PIXELS <= width) {
        write_quad(map_quad(function, read_quad(inputs, first, y)...), output, first, y);
        return;
    }
    // A wide access must not cross the row's end, so the last one to three pixels go singly.
#pragma unroll 1
    for (int x = first; x < width; ++x) {
        surf2Dwrite(function(surf2Dread<uchar4>(inputs, x * sizeof(uchar4), y)...), output, x * sizeof(uchar4), y);
    }
}
