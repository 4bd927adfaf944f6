#pragma once

/// Brightness by the weights of Rec. 601, rounded to nearest.
__device__ inline unsigned char luma(uchar4 pixel) {
    return (299u * pixel.x + 587u * pixel.y + 114u * pixel.z + 500u) / 1000u;
}
