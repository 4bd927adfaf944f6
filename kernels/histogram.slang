static const uint MAX_BINS = 1024;
static const uint THREADS = 256;
static const uint GROUP_PIXELS = 1 << 21;
static const float4 BAR = float4(64, 200, 220, 255) / 255.0;
static const float4 BACKGROUND = float4(16, 20, 28, 255) / 255.0;

groupshared uint tally[MAX_BINS];
groupshared uint peak;

/// Draws a bar chart of a lidar sweep's ranges, in up to 1024 `bins` from zero to `max_range`, scaled to the peak.
///
/// `coordinates` holds `capacity` values of x, then as many of y, then of z. Only the first `counts[0]` points are
/// valid. Launch a group for every 2^21 pixels. Each counts all the points, since no bar can be drawn until they are
/// counted, and only a group can wait.
[shader("compute")]
[numthreads(THREADS, 1, 1)]
void histogram(uint thread : SV_GroupIndex, uint3 group : SV_GroupID,
               uniform int bins, uniform float max_range, uniform int capacity,
               uniform StructuredBuffer<float> coordinates, uniform StructuredBuffer<int> counts,
               uniform RWTexture2D<float4> chart) {
    const uint bars = clamp(bins, 1, int(MAX_BINS));

    for (uint bin = thread; bin < bars; bin += THREADS) tally[bin] = 0;
    if (thread == 0) peak = 0;
    GroupMemoryBarrierWithGroupSync();

    const uint valid = clamp(counts[0], 0, capacity), stride = capacity;
    for (uint point = thread; point < valid; point += THREADS) {
        const float x = coordinates[point], y = coordinates[stride + point], z = coordinates[2 * stride + point];
        const float range = sqrt(x * x + y * y + z * z);
        // False for NaN too, which sensors give for a ray that hit nothing.
        if (range < max_range) InterlockedAdd(tally[min(uint(range * bars / max_range), bars - 1)], 1);
    }
    GroupMemoryBarrierWithGroupSync();

    for (uint bin = thread; bin < bars; bin += THREADS) InterlockedMax(peak, tally[bin]);
    GroupMemoryBarrierWithGroupSync();

    uint width, height;
    chart.GetDimensions(width, height);
    const uint first = group.x * GROUP_PIXELS, end = min(first + GROUP_PIXELS, width * height);
    for (uint pixel = first + thread; pixel < end; pixel += THREADS) {
        const uint x = pixel % width, y = pixel / width;
        const uint bin = x * bars / width;
        const bool is_gap = width >= 4 * bars && (x + 1) * bars / width != bin;
        const bool is_under_top = float(height - 1 - y) * peak < float(height) * tally[bin];
        chart[uint2(x, y)] = is_under_top && !is_gap ? BAR : BACKGROUND;
    }
}
