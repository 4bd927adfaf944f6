// From a camera's raw frame to a network's input, with automatic exposure.

#include <cuda_fp16.h>

/// The side of a block of `meter`.
constexpr int TILE = 16;
/// The raw value of a saturated pixel.
constexpr int WHITE = 4095;
/// The side of an image in the tensor.
constexpr int SIDE = 64;
/// The mean brightness that the exposure aims for.
constexpr float TARGET = 0.18f;
/// Brightness is summed in whole steps, so that the order of the sum does not matter.
constexpr float STEPS = 65536.0f;

/// The colours of a sensor's first four pixels.
enum class Mosaic { Rggb, Bggr };

struct Exposure {
    float gain;
    /// The mean brightness of the frame that led to this gain.
    float brightness;
};

/// Mirrors a neighbour at the edge, which keeps its colour.
__device__ int mirrored(int at, int side) { return at < 0 ? 1 : at == side ? side - 2 : at; }

/// Gives each pixel the two colours that it lacks from its neighbours, and applies the gain.
template <Mosaic MOSAIC>
__global__ void demosaic(int width, int height, cudaTextureObject_t raw, const Exposure* exposure,
                         cudaSurfaceObject_t color) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const float gain = exposure->gain / WHITE;
    const auto at = [&](int dx, int dy) {
        return gain * tex2D<unsigned short>(raw, mirrored(x + dx, width), mirrored(y + dy, height));
    };
    const float own = at(0, 0), across = (at(-1, 0) + at(1, 0)) / 2, down = (at(0, -1) + at(0, 1)) / 2;
    const float corners = (at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1)) / 4;

    // Besides green, each row has one colour, and the next row the other.
    const bool isGreen = (x + y) % 2 == 1, isRedRow = (y % 2 == 0) == (MOSAIC == Mosaic::Rggb);
    const float green = isGreen ? own : (across + down) / 2;
    const float thisRow = isGreen ? across : own, nextRow = isGreen ? down : corners;
    const float red = isRedRow ? thisRow : nextRow, blue = isRedRow ? nextRow : thisRow;
    surf2Dwrite(make_float4(__saturatef(red), __saturatef(green), __saturatef(blue), 1), color, x * sizeof(float4), y);
}

template __global__ void demosaic<Mosaic::Rggb>(int, int, cudaTextureObject_t, const Exposure*, cudaSurfaceObject_t);
template __global__ void demosaic<Mosaic::Bggr>(int, int, cudaTextureObject_t, const Exposure*, cudaSurfaceObject_t);

/// Adds up the brightness of all pixels.
__global__ void meter(int width, int height, cudaTextureObject_t color, unsigned long long* total) {
    __shared__ unsigned rows[TILE];
    const int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    if (threadIdx.x == 0) rows[threadIdx.y] = 0;
    __syncthreads();
    if (x < width && y < height) {
        const float4 c = tex2D<float4>(color, x, y);
        atomicAdd(&rows[threadIdx.y], __float2uint_rn(STEPS * (0.2126f * c.x + 0.7152f * c.y + 0.0722f * c.z)));
    }
    __syncthreads();
    if (threadIdx.x != 0 || threadIdx.y != 0) return;
    unsigned tile = 0;
    for (const unsigned row : rows) tile += row;
    atomicAdd(total, tile);
}

/// Moves the gain half way to the one that would have met the target.
__global__ void adapt(int pixels, const unsigned long long* total, const Exposure* used, Exposure* next) {
    const float brightness = *total / STEPS / pixels;
    const float gain = used->gain * sqrtf(TARGET / fmaxf(brightness, 1e-4f));
    *next = {fminf(fmaxf(gain, 0.125f), 64.0f), brightness};
}

/// Resizes an image into three planes of numbers from -1 to 1.
__global__ void to_planes(cudaTextureObject_t color, __half* planes) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= SIDE || y >= SIDE) return;
    const float4 c = tex2D<float4>(color, (x + 0.5f) / SIDE, (y + 0.5f) / SIDE);
    const float channels[] = {c.x, c.y, c.z};
    for (int plane = 0; plane < 3; plane++) planes[(plane * SIDE + y) * SIDE + x] = 2 * channels[plane] - 1;
}
