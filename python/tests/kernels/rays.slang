// Traces given rays in both forms, and writes down all that each can learn. Of what is not opaque, they keep the even
// triangles.

RaytracingAccelerationStructure scene;
/// The origin, the least `t`, the direction and the greatest `t` of each.
StructuredBuffer<float4> rays;
RWStructuredBuffer<float> facts;
uniform uint flags;
uniform uint mask;

struct Facts {
    /// 1 for a hit, 0 if no shader ran, or the miss index negated, less 1.
    float status, t, id, index, primitive, isFront;
    float2 barycentrics;
    float3 objectOrigin, objectDirection;
    float3x4 toWorld, toObject;
    float candidates;
}

RayDesc ray(uint index) {
    return { rays[2 * index].xyz, rays[2 * index].w, rays[2 * index + 1].xyz, rays[2 * index + 1].w };
}

void write(uint index, Facts all) {
    const float[39] numbers = reinterpret<float[39]>(all);
    for (uint number = 0; number < 14; number++) facts[39 * index + number] = numbers[number];
    for (uint entry = 0; entry < 12; entry++) {
        facts[39 * index + 14 + entry] = all.toWorld[entry / 4][entry % 4];
        facts[39 * index + 26 + entry] = all.toObject[entry / 4][entry % 4];
    }
    facts[39 * index + 38] = all.candidates;
}

void search(RayDesc ray, inout Facts all, inout RayQuery<RAY_FLAG_NONE> query) {
    query.TraceRayInline(scene, flags, mask, ray);
    while (query.Proceed()) {
        all.candidates += 1;
        if (query.CandidatePrimitiveIndex() % 2 == 0) query.CommitNonOpaqueTriangleHit();
    }
}

Facts ask(RayDesc ray) {
    Facts all = {};
    RayQuery<RAY_FLAG_NONE> query;
    search(ray, all, query);
    all.t = query.CommittedRayT();
    all.status = -1;
    if (query.CommittedStatus() != COMMITTED_TRIANGLE_HIT) return all;
    return {
        1, all.t, query.CommittedInstanceID(), query.CommittedInstanceIndex(), query.CommittedPrimitiveIndex(),
        float(query.CommittedTriangleFrontFace()), query.CommittedTriangleBarycentrics(),
        query.CommittedObjectRayOrigin(), query.CommittedObjectRayDirection(),
        query.CommittedObjectToWorld3x4(), transpose(query.CommittedWorldToObject4x3()), all.candidates
    };
}

[shader("raygeneration")]
void byQuery() {
    write(DispatchRaysIndex().x, ask(ray(DispatchRaysIndex().x)));
}

[numthreads(32, 1, 1)]
void inCompute(uint index: SV_DispatchThreadID, uniform uint count) {
    if (index < count) write(index, ask(ray(index)));
}

[shader("raygeneration")]
void byPipeline(uniform uint missIndex) {
    Facts all = {};
    TraceRay(scene, flags, mask, 0, 1, missIndex, ray(DispatchRaysIndex().x), all);
    write(DispatchRaysIndex().x, all);
}

[shader("closesthit")]
void record(inout Facts all, BuiltInTriangleIntersectionAttributes attributes) {
    all = {
        1, RayTCurrent(), InstanceID(), InstanceIndex(), PrimitiveIndex(),
        float(HitKind() == HIT_KIND_TRIANGLE_FRONT_FACE), attributes.barycentrics,
        ObjectRayOrigin(), ObjectRayDirection(), ObjectToWorld3x4(), WorldToObject3x4(), all.candidates
    };
}

[shader("anyhit")]
void keepEven(inout Facts all, BuiltInTriangleIntersectionAttributes attributes) {
    all.candidates += 1;
    if (PrimitiveIndex() % 2 == 1) IgnoreHit();
}

[shader("anyhit")]
void keepFirst(inout Facts all, BuiltInTriangleIntersectionAttributes attributes) {
    all.candidates += 1;
    AcceptHitAndEndSearch();
    all.candidates += 100;
}

[shader("miss")]
void sky(inout Facts all) {
    all.status = -1;
    all.t = RayTCurrent();
}

/// Its payload is only the start of the caller's.
[shader("miss")]
void shadow(inout float status) {
    status = -2;
}

[shader("raygeneration")]
void places() {
    const uint3 index = DispatchRaysIndex(), size = DispatchRaysDimensions();
    facts[(index.z * size.y + index.y) * size.x + index.x] += dot(float3(index + size), float3(1, 100, 10000));
}
