// Projections, in which the nearest point wins each pixel, and the first of those that are equally near.
//
// One launch finds the nearest distances, the next their points, and the last writes the images. That needs neither
// float atomics nor 64-bit ones. Distances and indices are kept inverted, so that the greatest wins and 0 is none.

import cloud;
import count;
import exact;
import number;

static const uint NO_PIXEL = ~0u;
static const float PI = 3.14159265358979;

/// Where a point lands.
struct Hit {
    uint pixel;
    uint nearness;
}

struct Target {
    uint2 size;
    /// One for each point.
    RWStructuredBuffer<Hit> hits;
    /// For each pixel, the greatest nearness so far.
    RWStructuredBuffer<uint> nearest;

    /// Lets a point compete for a pixel, if it is seen and the pixel exists.
    void hit(uint point, bool isSeen, float2 pixel, float distance) {
        Hit hit = { NO_PIXEL, ~rankOf(asuint(distance), Number.Float) };
        if (isSeen && isFinite(float3(pixel, distance)) && all(pixel >= 0.0) && all(pixel < float2(size))) {
            hit.pixel = uint(pixel.y) * size.x + uint(pixel.x);
            InterlockedMax(nearest[hit.pixel], hit.nearness);
        }
        hits[point] = hit;
    }
}

/// A pinhole camera that looks along z. `pose` takes points into its frame.
[numthreads(256, 1, 1)]
void toCamera(uint3 point: SV_DispatchThreadID, uniform Rows points, uniform float4x4 pose, uniform float2 focal,
              uniform float2 centre, uniform Target target) {
    if (point.x >= points.count.get()) return;
    const float3 position = mul(pose, float4(points.position(point.x), 1.0)).xyz;
    const float2 pixel = plus(times(focal, over(position.xy, position.zz)), centre);
    target.hit(point.x, position.z > 0.0, round(pixel), position.z);
}

/// A spinning lidar's view, with x ahead in the middle and y to the left. `top` and `bottom` are elevations.
[numthreads(256, 1, 1)]
void toRangeImage(uint3 point: SV_DispatchThreadID, uniform Rows points, uniform float top, uniform float bottom,
                  uniform Target target) {
    if (point.x >= points.count.get()) return;
    const float3 position = points.position(point.x);
    const float range = length(position), level = length(position.xy);
    const float azimuth = level > 0.0 ? atan2(position.y, position.x) : 0.0, elevation = atan2(position.z, level);

    const float2 share = float2(0.5 - azimuth / (2.0 * PI), (top - elevation) / (top - bottom));
    const float2 pixel = clamp(floor(share * target.size), 0.0, float2(target.size - 1));
    target.hit(point.x, range > 0.0 && elevation >= bottom && elevation <= top, pixel, range);
}

/// A view from above of the box from `low` to `high`, so the highest point is the nearest.
[numthreads(256, 1, 1)]
void toGrid(uint3 point: SV_DispatchThreadID, uniform Rows points, uniform float3 low, uniform float3 high,
            uniform float2 cellsPerUnit, uniform Target target) {
    if (point.x >= points.count.get()) return;
    const float3 position = points.position(point.x);
    const bool isInside = all(position >= low) && all(position.xy < high.xy) && position.z <= high.z;
    const float2 cell = times(minus(position.xy, low.xy), cellsPerUnit);
    target.hit(point.x, isInside, min(floor(cell), float2(target.size - 1)), -position.z);
}

/// Of the points that are nearest in their pixel, finds the first.
[numthreads(256, 1, 1)]
void chooseWinners(uint3 point: SV_DispatchThreadID, uniform Count count, uniform StructuredBuffer<Hit> hits,
                   uniform StructuredBuffer<uint> nearest, uniform RWStructuredBuffer<uint> winners) {
    if (point.x >= count.get()) return;
    const Hit hit = hits[point.x];
    if (hit.pixel != NO_PIXEL && hit.nearness == nearest[hit.pixel]) InterlockedMax(winners[hit.pixel], ~point.x);
}

/// Gives each pixel its distance times `sign` and its point's index, or 0 and -1.
[numthreads(256, 1, 1)]
void develop(uint3 pixel: SV_DispatchThreadID, uniform uint pixels, uniform float sign,
             uniform StructuredBuffer<uint> nearest, uniform StructuredBuffer<uint> winners,
             uniform RWStructuredBuffer<float> image, uniform RWStructuredBuffer<int> indices) {
    if (pixel.x >= pixels) return;
    const uint rank = ~nearest[pixel.x];
    // The sign would make a height of 0 into -0.
    const bool isZero = nearest[pixel.x] == 0 || rank == rankOf(0, Number.Float);
    image[pixel.x] = isZero ? 0.0 : sign * floatOfRank(rank);
    indices[pixel.x] = ~winners[pixel.x];
}
