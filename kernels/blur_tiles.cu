// The blur of `blur.cu` in one launch, for a small radius.

/// A block makes a tile of this width. It has a thread for each row that the tile's pixels reach.
constexpr int TILE_WIDTH = 16;
constexpr int REACHED_ROWS = 96;

/// The blurred pixel at the middle of `2 * RADIUS + 1` in a line.
template <int RADIUS>
__device__ float4 blend(const float4* line, const float* weights) {
    float4 sum = {-0.0f, -0.0f, -0.0f, -0.0f};
#pragma unroll
    for (int step = -RADIUS; step <= RADIUS; ++step) {
        const float4 pixel = line[RADIUS + step];
        const float weight = weights[abs(step)];
        sum = {sum.x + weight * pixel.x, sum.y + weight * pixel.y, sum.z + weight * pixel.z, sum.w + weight * pixel.w};
    }
    return sum;
}

/// From 2²³ on, floats are whole numbers, so the sum rounds. That is quicker than a conversion.
__device__ inline unsigned char to_byte(float fraction) {
    return __float_as_uint(fraction * 255.0f + 8388608.0f);
}

/// Blurs a `uchar4` image along both axes. Edge pixels repeat outwards.
///
/// `weights` has `RADIUS + 1` entries: the centre's, then one for each distance. A tile has `REACHED_ROWS - 2 * RADIUS`
/// rows. Each thread keeps a line of pixels in registers, so that it reads each once for all the results that need it.
template <int RADIUS>
__global__ void __launch_bounds__(REACHED_ROWS)
blur_tiles(int width, int height, const float* weights, cudaTextureObject_t color, cudaSurfaceObject_t blurred) {
    constexpr int TILE_HEIGHT = REACHED_ROWS - 2 * RADIUS;
    constexpr int RUN = TILE_HEIGHT * TILE_WIDTH / REACHED_ROWS;
    static_assert(RUN * REACHED_ROWS == TILE_HEIGHT * TILE_WIDTH, "the threads must share the tile evenly");

    // The odd length puts neighbouring rows in different banks.
    __shared__ float4 across[REACHED_ROWS][TILE_WIDTH + 1];
    const int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
    float kept[RADIUS + 1];
#pragma unroll
    for (int i = 0; i <= RADIUS; ++i) kept[i] = weights[i];

    // Along a row. The texture clamps its coordinates, and gives bytes as 0..1.
    float4 line[TILE_WIDTH + 2 * RADIUS];
    const int row = threadIdx.x;
    const float2 start = {float(left - RADIUS), float(top - RADIUS + row)};
#pragma unroll
    for (int i = 0; i < TILE_WIDTH + 2 * RADIUS; ++i) line[i] = tex2D<float4>(color, start.x + i, start.y);
#pragma unroll
    for (int i = 0; i < TILE_WIDTH; ++i) across[row][i] = blend<RADIUS>(line + i, kept);
    __syncthreads();

    // Down a part of a column.
    const int column = threadIdx.x % TILE_WIDTH, first = threadIdx.x / TILE_WIDTH * RUN;
    if (left + column >= width || top + first >= height) return;
#pragma unroll
    for (int i = 0; i < RUN + 2 * RADIUS; ++i) line[i] = across[first + i][column];
#pragma unroll
    for (int i = 0; i < RUN; ++i) {
        const float4 sum = blend<RADIUS>(line + i, kept);
        const uchar4 bytes = {to_byte(sum.x), to_byte(sum.y), to_byte(sum.z), to_byte(sum.w)};
        if (top + first + i < height) surf2Dwrite(bytes, blurred, (left + column) * sizeof(uchar4), top + first + i);
    }
}

template __global__ void blur_tiles<3>(int, int, const float*, cudaTextureObject_t, cudaSurfaceObject_t);
template __global__ void blur_tiles<6>(int, int, const float*, cudaTextureObject_t, cudaSurfaceObject_t);
template __global__ void blur_tiles<12>(int, int, const float*, cudaTextureObject_t, cudaSurfaceObject_t);
