#include "wide.cuh"

/// Turns each pixel's colour to its negative, and keeps its alpha. Takes a thread for every four pixels of a row.
extern "C" __global__ void invert_wide(int width, int height, cudaSurfaceObject_t color, cudaSurfaceObject_t negative) {
    const auto invert = [](uchar4 pixel) { return make_uchar4(255 - pixel.x, 255 - pixel.y, 255 - pixel.z, pixel.w); };
    map_wide(width, height, invert, negative, color);
}
