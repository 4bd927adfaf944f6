import cloud;

/// Moves points by a pose.
[numthreads(256, 1, 1)]
void transform(uint3 thread: SV_DispatchThreadID, uniform Rows points, uniform float4x4 pose, uniform NewCloud moved) {
    moved.fill(thread.x, points.count.get(), points.fields, (uint point, uint field) => {
        return points.fieldIfAt(mul(pose, float4(points.position(point), 1.0)).xyz, point, field);
    });
}
