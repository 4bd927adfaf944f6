// Passes any bytes through a texture of any format and rank.

/// Stores texels of `size` bytes.
extern "C" __global__ void fill(int w, int h, int size, const uint4* given, cudaSurfaceObject_t texels) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= w || y >= h) return;
    const uint4 bits = given[y * w + x];
    switch (size) {
        case 1: return surf2Dwrite<unsigned char>(bits.x, texels, x, y);
        case 2: return surf2Dwrite<unsigned short>(bits.x, texels, 2 * x, y);
        case 4: return surf2Dwrite(bits.x, texels, 4 * x, y);
        case 8: return surf2Dwrite(make_uint2(bits.x, bits.y), texels, 8 * x, y);
        default: return surf2Dwrite(bits, texels, 16 * x, y);
    }
}

#define READ(name, Texel)                                                                               \
    extern "C" __global__ void name(int w, int h, cudaTextureObject_t texels, Texel* read) {            \
        const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
        if (x < w && y < h) read[y * w + x] = tex2D<Texel>(texels, x, y);                               \
    }

READ(read_float4, float4)
READ(read_int4, int4)
READ(read_uint4, uint4)

#define STEP(name, index, ...)                                                                           \
    extern "C" __global__ void name(int3 size, cudaTextureObject_t input, cudaSurfaceObject_t output) {  \
        const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;  \
        const int z = blockIdx.z * blockDim.z + threadIdx.z;                                             \
        if (x >= size.x || y >= size.y || z >= size.z) return;                                           \
        surf##index##write(tex##index<unsigned>(input, x __VA_ARGS__) * 3 + x + 100 * y + 10000 * z, output, 4 * x __VA_ARGS__); \
    }

STEP(step_1d, 1D)
STEP(step_3d, 3D, , y, z)
STEP(step_layered_1d, 1DLayered, , y)
STEP(step_layered_2d, 2DLayered, , y, z)
