import cloud;
import group;
import marks;

/// Marks the finite points that are inside a box, its faces included, or else those outside it.
[numthreads(THREADS, 1, 1)]
void markBox(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform Rows points, uniform float3 low,
             uniform float3 high, uniform bool keepsOutside, uniform Marks marks) {
    marks.mark(tile.x, thread, points.count.get(), (uint point) => {
        const float3 position = points.position(point);
        const bool isInside = all(position >= low) && all(position <= high);
        return isFinite(position) && isInside != keepsOutside;
    });
}
