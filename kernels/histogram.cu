constexpr int MAX_BINS = 1024;

/// Draws a bar chart of a lidar sweep's ranges, in up to 1024 `bins` from zero to `max_range`, scaled to the peak.
///
/// `coordinates` holds `capacity` values of x, then as many of y, then of z. Only the first `counts[0]` points are
/// valid. Launch one block of one axis: no bar can be drawn until every point is counted, and only a block can wait.
extern "C" __global__ void histogram(int width, int height, int bins, float max_range, int capacity,
                                     const float* coordinates, const int* counts, cudaSurfaceObject_t chart) {
    __shared__ unsigned tally[MAX_BINS];
    __shared__ unsigned peak;
    bins = min(max(bins, 1), MAX_BINS);

    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) tally[bin] = 0;
    if (threadIdx.x == 0) peak = 0;
    __syncthreads();

    const size_t valid = min(max(counts[0], 0), capacity), stride = capacity;
    for (size_t point = threadIdx.x; point < valid; point += blockDim.x) {
        const float x = coordinates[point], y = coordinates[stride + point], z = coordinates[2 * stride + point];
        const float range = sqrtf(x * x + y * y + z * z);
        // False for NaN too, which sensors give for a ray that hit nothing.
        if (range < max_range) atomicAdd(&tally[min(int(range * bins / max_range), bins - 1)], 1u);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) atomicMax(&peak, tally[bin]);
    __syncthreads();

    const uchar4 bar = {64, 200, 220, 255}, background = {16, 20, 28, 255};
    for (int x = threadIdx.x; x < width; x += blockDim.x) {
        const int bin = x * bins / width;
        const bool is_gap = width >= 4 * bins && (x + 1) * bins / width != bin;
        for (int y = 0; y < height; ++y) {
            const bool is_under_top = float(height - 1 - y) * peak < float(height) * tally[bin];
            surf2Dwrite(is_under_top && !is_gap ? bar : background, chart, x * sizeof(uchar4), y);
        }
    }
}
