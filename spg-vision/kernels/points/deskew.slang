import cloud;

static const uint MOST_POSES = 48;

/// A pose at a time. Quaternions have their real part last.
struct Keyframe {
    float4 rotation;
    /// The arc to the next keyframe's rotation: its direction, at right angles to `rotation`, times its angle.
    float4 arc;
    float3 translation;
    float time;
}

uniform Keyframe keyframes[MOST_POSES];

float3 rotate(float4 rotation, float3 position) {
    const float3 twice = 2.0 * cross(rotation.xyz, position);
    return position + rotation.w * twice + cross(rotation.xyz, twice);
}

/// Moves a position by the pose at a time. The first and the last pose hold before and after.
float3 moveAt(float time, float3 position, uint poses) {
    uint before = 0;
    while (before + 2 < poses && keyframes[before + 1].time <= time) before++;
    const Keyframe from = keyframes[before], to = keyframes[before + 1];
    // Unlike `saturate`, this keeps a NaN.
    const float share = time < from.time ? 0.0 : time > to.time ? 1.0 : (time - from.time) / (to.time - from.time);

    const float angle = max(length(from.arc), 1e-12);
    const float4 rotation = cos(share * angle) * from.rotation + sin(share * angle) / angle * from.arc;
    return rotate(normalize(rotation), position) + lerp(from.translation, to.translation, share);
}

/// Moves each point by the pose at its time.
[numthreads(256, 1, 1)]
void deskew(uint3 thread: SV_DispatchThreadID, uniform Rows points, uniform uint timeField, uniform uint poses,
            uniform NewCloud moved) {
    moved.fill(thread.x, points.count.get(), points.fields, (uint point, uint field) => {
        const float3 position = moveAt(points.field(point, timeField), points.position(point), poses);
        return points.fieldIfAt(position, point, field);
    });
}
