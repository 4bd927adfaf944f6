// Reads the layouts in which cameras and decoders give YUV, and turns it into RGB.

import image;

enum YuvLayout { Nv12, Nv21, I420, Yuyv, Uyvy }

[SpecializationConstant] const int yuvLayout = 0;

// Weights have this many bits of fraction, as OpenCV's do.
static const int FRACTION_BITS = 20;

struct YuvToRgb {
    int black;
    int luma;
    int3 u;
    int3 v;

    uint3 apply(uint3 yuv) {
        // Neighbours share this sum.
        let chroma = u * (int(yuv.y) - 128) + v * (int(yuv.z) - 128) + (1 << (FRACTION_BITS - 1));
        let rgb = max(int(yuv.x) - black, 0) * luma + chroma;
        return uint3(clamp(rgb >> FRACTION_BITS, 0, 255));
    }
}

// One frame of an image of bytes, which may hold several, one below the other.
struct YuvFrame {
    InputImage image;
    int top;
    // The rows of the picture. In 4:2:0, half as many rows of chroma follow them.
    int height;

    // The Y, U and V of a run of pixels.
    uint3[4] load(int2 at, uint length) {
        let layout = YuvLayout(yuvLayout);
        let run = image.loadRun(int2(at.x, top + at.y), length);
        // Two pixels share their chroma.
        let chroma = loadChroma(int2(at.x & ~1, at.y), max(length, 2));
        uint3 pixels[4] = {};
        [unroll] for (uint i = 0; i < length; i++) {
            pixels[i] = uint3(layout == YuvLayout.Uyvy ? run[i].y : run[i].x, chroma[i / 2]);
        }
        return pixels;
    }

    // The U and V of each pair among two or four pixels.
    uint2[2] loadChroma(int2 at, uint length) {
        let layout = YuvLayout(yuvLayout);
        let row = uint(at.y) / 2;
        if (layout == YuvLayout.I420) {
            let u = image.loadRun(inPlanes(uint(at.x) / 2, row), length / 2);
            let v = image.loadRun(inPlanes(uint(at.x) / 2, uint(height) / 2 + row), length / 2);
            return { uint2(u[0].x, v[0].x), uint2(u[1].x, v[1].x) };
        }
        let isPacked = layout == YuvLayout.Yuyv || layout == YuvLayout.Uyvy;
        let run = image.loadRun(int2(at.x, top + (isPacked ? at.y : height + int(row))), length);
        let channel = layout == YuvLayout.Yuyv ? 1 : 0;
        let first = layout == YuvLayout.Nv21 ? 1 : 0;
        return {
            uint2(run[first][channel], run[1 - first][channel]),
            uint2(run[2 + first][channel], run[3 - first][channel]),
        };
    }

    // I420's rows of U, and then of V, lie two to a row of the image.
    int2 inPlanes(uint x, uint row) {
        return int2(x + row % 2 * (uint(image.size.x) / 2), top + height + row / 2);
    }
}
