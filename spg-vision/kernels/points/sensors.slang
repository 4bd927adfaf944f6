// A depth camera and a spinning lidar, which trace a geometry.

/// A sensor's frame in the world. Its axes are a metre long, so a ray's `t` counts metres.
struct Frame {
    float3 origin, x, y, z;
    float near, far;

    RayDesc ray(float3 direction) {
        return { origin, near, direction.x * x + direction.y * y + direction.z * z, far };
    }
}

/// What a ray met.
struct Echo {
    /// 0 for nothing.
    float t;
    /// Of the triangle, in the world, on the side of the sensor.
    float3 normal;
    int id;
}

/// As `normalize`, but for a vector whose square no float holds.
float3 direction(float3 vector) {
    return normalize(vector / max(abs(vector.x), max(abs(vector.y), abs(vector.z))));
}

Echo trace(RaytracingAccelerationStructure scene, RayDesc ray) {
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    query.Proceed();
    if (query.CommittedStatus() == COMMITTED_NOTHING) return { 0.0, float3(0.0), -1 };

    const float3 corners[3] = query.CommittedGetIntersectionTriangleVertexPositions();
    const float3 own = cross(corners[1] - corners[0], corners[2] - corners[0]);
    const float3 front = mul(own, query.CommittedWorldToObject3x4()).xyz;
    const float3 facing = select(query.CommittedTriangleFrontFace(), front, -front);
    // A triangle can be too thin to have a normal.
    const float3 normal = direction(select(any(facing != 0.0), facing, -ray.Direction));
    return { query.CommittedRayT(), normal, int(query.CommittedInstanceID()) };
}

/// A pinhole camera that looks along -z, with y up.
[shader("raygeneration")]
void photograph(uniform RaytracingAccelerationStructure scene, uniform Frame camera, uniform float2 focal,
                uniform float2 centre, uniform RWStructuredBuffer<float> depth,
                uniform RWStructuredBuffer<float> normal, uniform RWStructuredBuffer<int> id) {
    const uint2 pixel = DispatchRaysIndex().xy;
    const float2 slope = (float2(pixel) - centre) / focal;
    const Echo echo = trace(scene, camera.ray(float3(slope.x, -slope.y, -1.0)));

    const uint place = pixel.y * DispatchRaysDimensions().x + pixel.x;
    depth[place] = echo.t;
    id[place] = echo.id;
    [ForceUnroll]
    for (uint axis = 0; axis < 3; axis++) normal[3 * place + axis] = echo.normal[axis];
}

/// A ray for each column and beam. It gives x, y, z and intensity, in the order of firing, and whether it hit.
[shader("raygeneration")]
void sweep(uniform RaytracingAccelerationStructure scene, uniform Frame lidar, uniform float top, uniform float drop,
           uniform RWStructuredBuffer<float4> returns, uniform RWStructuredBuffer<uint> hasHit) {
    const uint2 index = DispatchRaysIndex().xy, size = DispatchRaysDimensions().xy;
    const float azimuth = float.getPi() * (1.0 - (2.0 * index.x + 1.0) / size.x), elevation = top - drop * index.y;
    const float3 beam = normalize(float3(cos(elevation) * float2(cos(azimuth), sin(azimuth)), sin(elevation)));
    const RayDesc ray = lidar.ray(beam);
    const Echo echo = trace(scene, ray);

    const uint place = index.x * size.y + index.y;
    returns[place] = float4(beam * echo.t, saturate(-dot(echo.normal, direction(ray.Direction))));
    hasHit[place] = uint(echo.t > 0.0);
}

/// Lays the returns out as a lidar's planes, with zeros after the last.
[numthreads(256, 1, 1)]
void spread(uint point: SV_DispatchThreadID, uniform uint capacity, uniform StructuredBuffer<float4> returns,
            uniform StructuredBuffer<uint> count, uniform RWStructuredBuffer<float> coordinates,
            uniform RWStructuredBuffer<float> intensity, uniform RWStructuredBuffer<int> counts) {
    if (point >= capacity) return;
    if (point == 0) counts[0] = count[0];
    float4 fields = 0.0;
    if (point < count[0]) fields = returns[point];
    [ForceUnroll]
    for (uint axis = 0; axis < 3; axis++) coordinates[axis * capacity + point] = fields[axis];
    intensity[point] = fields.w;
}
