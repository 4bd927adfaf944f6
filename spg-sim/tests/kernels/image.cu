// Textures and surfaces. Each kernel runs on the images that conformance/cases.rs lists for it.
#include "conformance.cuh"

// The host says in the scratch words how to scale coordinates, and what to report.
struct Setup {
    float scale[3];
    u32 channels, tolerance_bits;
};

#define SETUP (*(const Setup*)scratch)
#define U (in.t[0] * SETUP.scale[0])
#define V (in.t[1] * SETUP.scale[1])
#define W (in.t[2] * SETUP.scale[2])
#define LAYER (id % 5 - 1)

__device__ void report(Results& out, const Setup& setup, float4 texel) {
    float values[] = {texel.x, texel.y, texel.z, texel.w};
    for (u32 i = 0; i < setup.channels; ++i) NEAR(values[i], 0, __uint_as_float(setup.tolerance_bits));
}

KERNEL(sample_1d) { report(out, SETUP, tex1D<float4>(image, U)); }
KERNEL(sample_2d) { report(out, SETUP, tex2D<float4>(image, U, V)); }
KERNEL(sample_3d) { report(out, SETUP, tex3D<float4>(image, U, V, W)); }
KERNEL(sample_1d_layers) { report(out, SETUP, tex1DLayered<float4>(image, U, LAYER)); }
KERNEL(sample_2d_layers) { report(out, SETUP, tex2DLayered<float4>(image, U, V, LAYER)); }
KERNEL(sample_large) { report(out, SETUP, tex2D<float4>(image, U, V)); }
KERNEL(sample_level) { report(out, SETUP, tex2DLod<float4>(image, U, V, id % 3)); }
KERNEL(sample_at_edge_values) { report(out, SETUP, tex2D<float4>(image, __uint_as_float(in.x), V)); }
KERNEL(sample_integers) { SAME(tex2D<int4>(image, U, V)); }
KERNEL(gather) { SAME(tex2Dgather<float4>(image, U, V, 1)); }
KERNEL(fetch) { SAME(tex1Dfetch<uint4>(image, id - 20)); }

// Coordinates that run off every side.
#define X (id % 12 - 2)
#define Y (id / 12 % 7 - 1)
#define Z (id / 84 * 2 - 1)

KERNEL(surface_reads) {
    SAME(surf2Dread<u32>(image, X * 4, Y, cudaBoundaryModeZero));
    SAME(surf2Dread<u32>(image, X * 4, Y, cudaBoundaryModeClamp));
    SAME(surf2Dread<char>(image, id % 40 - 4, Y, cudaBoundaryModeClamp));
    SAME(surf2Dread<ushort2>(image, X * 4, Y, cudaBoundaryModeClamp));
    SAME(surf2Dread<uint2>(image, X * 8, Y, cudaBoundaryModeZero));
    SAME(surf2Dread<uint4>(image, X * 16, Y, cudaBoundaryModeZero));
    SAME(surf2Dread<uint4>(image, X * 16, Y, cudaBoundaryModeClamp));
    SAME(surf2Dread<uchar4>(image, id % 7 * 4, id % 5));
}

KERNEL(surface_writes) {
    if (id < 84 && Y != 4 && Y != 0) surf2Dwrite(make_uchar4(id, 1, 2, 3), image, X * 4, Y, cudaBoundaryModeZero);
    if (id == 100) surf2Dwrite(in.i[0], image, 400, 9, cudaBoundaryModeClamp);
    if (id == 101) surf2Dwrite(u16(0xabcd), image, -2, 4, cudaBoundaryModeClamp);
    if (id < 3) surf2Dwrite(make_uint4(id, 7, 8, 9), image, id * 16, 0, cudaBoundaryModeZero);
    SAME(id);
}

KERNEL(surface_1d) {
    if (id < 8) surf1Dwrite(surf1Dread<u32>(image, id * 4) + id, image, id * 4);
    SAME(surf1Dread<u32>(image, 32 + id * 4, cudaBoundaryModeZero));
}

KERNEL(surface_3d) {
    SAME(surf3Dread<u32>(image, X * 4, Y, Z, cudaBoundaryModeClamp));
    SAME(surf3Dread<u32>(image, X * 4, Y, Z, cudaBoundaryModeZero));
}

KERNEL(surface_1d_layers) {
    SAME(surf1DLayeredread<u32>(image, X * 4, Y, cudaBoundaryModeClamp));
    SAME(surf1DLayeredread<u32>(image, X * 4, Y, cudaBoundaryModeZero));
}

KERNEL(surface_2d_layers) {
    int x = id % 8 * 4, y = id / 8 % 5, layer = id / 40;
    u32 before = surf2DLayeredread<u32>(image, x, y, layer, cudaBoundaryModeZero);
    surf2DLayeredwrite(before ^ in.i[0], image, x, y, layer, cudaBoundaryModeZero);
    SAME(before);
}
