// The sizes are those of `shape_of` in the tests, each of 105 elements.
constexpr int COUNT = 105;

// Notes what a read of each element of every rank gives.
template <class T>
__global__ void fetch(T* seen, cudaTextureObject_t from1, cudaTextureObject_t from2, cudaTextureObject_t from3,
                      cudaTextureObject_t from_layered1, cudaTextureObject_t from_layered2) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= COUNT) return;
    seen[i] = tex1D<T>(from1, i + 0.5f);
    seen[COUNT + i] = tex2D<T>(from2, i % 15 + 0.5f, i / 15 + 0.5f);
    seen[2 * COUNT + i] = tex3D<T>(from3, i % 3 + 0.5f, i / 3 % 5 + 0.5f, i / 15 + 0.5f);
    seen[3 * COUNT + i] = tex1DLayered<T>(from_layered1, i % 21 + 0.5f, i / 21);
    seen[4 * COUNT + i] = tex2DLayered<T>(from_layered2, i % 7 + 0.5f, i / 7 % 5 + 0.5f, i / 35);
}

// The same for textures over a buffer.
template <class T>
__global__ void fetch_linear(T* seen, cudaTextureObject_t linear, cudaTextureObject_t pitched) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= COUNT) return;
    seen[i] = tex1Dfetch<T>(linear, i);
    seen[COUNT + i] = tex2D<T>(pitched, i % 15 + 0.5f, i / 15 + 0.5f);
}

// Writes each element of every rank to the mirrored place.
template <class T>
__global__ void mirror(cudaSurfaceObject_t from1, cudaSurfaceObject_t to1, cudaSurfaceObject_t from2,
                       cudaSurfaceObject_t to2, cudaSurfaceObject_t from3, cudaSurfaceObject_t to3,
                       cudaSurfaceObject_t from_layered1, cudaSurfaceObject_t to_layered1,
                       cudaSurfaceObject_t from_layered2, cudaSurfaceObject_t to_layered2) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = COUNT - 1 - i, size = sizeof(T);
    if (i >= COUNT) return;
    surf1Dwrite(surf1Dread<T>(from1, i * size), to1, j * size);
    surf2Dwrite(surf2Dread<T>(from2, i % 15 * size, i / 15), to2, j % 15 * size, j / 15);
    surf3Dwrite(surf3Dread<T>(from3, i % 3 * size, i / 3 % 5, i / 15), to3, j % 3 * size, j / 3 % 5, j / 15);
    surf1DLayeredwrite(surf1DLayeredread<T>(from_layered1, i % 21 * size, i / 21), to_layered1, j % 21 * size, j / 21);
    const T texel = surf2DLayeredread<T>(from_layered2, i % 7 * size, i / 7 % 5, i / 35);
    surf2DLayeredwrite(texel, to_layered2, j % 7 * size, j / 7 % 5, j / 35);
}

using Texture = cudaTextureObject_t;
using Surface = cudaSurfaceObject_t;

#define FETCH(T)                                                                        \
    template __global__ void fetch<T>(T*, Texture, Texture, Texture, Texture, Texture); \
    template __global__ void fetch_linear<T>(T*, Texture, Texture);
FETCH(float4)
FETCH(int4)
FETCH(uint4)

#define MIRROR(T)                                                                                             \
    template __global__ void mirror<T>(Surface, Surface, Surface, Surface, Surface, Surface, Surface, Surface, \
                                       Surface, Surface);
MIRROR(char)
MIRROR(short)
MIRROR(int)
MIRROR(int2)
MIRROR(int4)
