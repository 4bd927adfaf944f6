#include "luma.cuh"
#include "wide.cuh"

/// Makes a pixel white if its luma is at least `level`, and black otherwise, and keeps its alpha. Takes a thread for
/// every four pixels of a row.
extern "C" __global__ void threshold_wide(int width, int height, unsigned level, cudaSurfaceObject_t color,
                                          cudaSurfaceObject_t mask) {
    const auto threshold = [level](uchar4 pixel) {
        const unsigned char shade = luma(pixel) >= level ? 255 : 0;
        return make_uchar4(shade, shade, shade, pixel.w);
    };
    map_wide(width, height, threshold, mask, color);
}
