// Rays along z from (x + 0.5, 0.5, -1). Each gives its distance, or what its miss shader says.

[[vk::binding(1, 1)]] RaytracingAccelerationStructure scene;
[[vk::binding(2, 1)]] RWStructuredBuffer<float> result;

RayDesc ray() {
    return { float3(DispatchRaysIndex().x + 0.5, 0.5, -1), 0, float3(0, 0, 1), 100 };
}

[shader("raygeneration")]
void query() {
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    query.TraceRayInline(scene, 0, 0xff, ray());
    query.Proceed();
    result[DispatchRaysIndex().x] = query.CommittedRayT() + DispatchRaysDimensions().x;
}

struct Payload {
    float t;
    uint seen;
}

[shader("raygeneration")]
void pipeline() {
    Payload payload = { 0, 0 };
    TraceRay(scene, RAY_FLAG_FORCE_NON_OPAQUE, 0xff, 0, 0, DispatchRaysIndex().x % 2, ray(), payload);
    result[DispatchRaysIndex().x] = payload.t;
}

[shader("closesthit")]
void measure(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) { payload.t = RayTCurrent(); }

[shader("anyhit")]
void skipNear(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) {
    if (InstanceID() == 0) IgnoreHit();
}

[shader("miss")]
void low(inout Payload payload) { payload.t = -1; }

[shader("miss")]
void high(inout Payload payload) { payload.t = -2; }
