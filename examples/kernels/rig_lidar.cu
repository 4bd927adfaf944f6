// From a lidar's sweep to a grid of the ground.

/// The cells along each side of the grid.
constexpr int CELLS = 32;

/// A box around the vehicle, in metres.
struct Bounds {
    float3 least;
    float3 most;
};

/// Moves the points within the bounds to the front of `kept`, in any order, and counts them. A NaN is outside.
__global__ void crop(int length, const float4* sweep, Bounds bounds, float4* kept, unsigned* count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= length) return;
    const float4 p = sweep[i];
    const auto [least, most] = bounds;
    if (least.x <= p.x && p.x < most.x && least.y <= p.y && p.y < most.y && least.z <= p.z && p.z < most.z) {
        kept[atomicAdd(count, 1)] = p;
    }
}

__device__ int cell(float at, float least, float most) { return min(int((at - least) / (most - least) * CELLS), CELLS - 1); }

/// Counts the points above each cell.
__global__ void rasterize(const float4* points, const unsigned* count, Bounds bounds, unsigned* grid) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= *count) return;
    const auto [least, most] = bounds;
    atomicAdd(&grid[cell(points[i].y, least.y, most.y) * CELLS + cell(points[i].x, least.x, most.x)], 1);
}
