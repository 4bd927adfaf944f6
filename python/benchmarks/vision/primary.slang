// A user's primary rays, in each form. The camera looks along -z with a field of view of 90 degrees.

RaytracingAccelerationStructure scene;
uniform float4x4 pose;
RWTexture2D<float> distances;

RayDesc primary() {
    const float2 size = DispatchRaysDimensions().xy, slope = (2.0 * DispatchRaysIndex().xy + 1.0 - size) / size.x;
    return { mul(pose, float4(0, 0, 0, 1)).xyz, 0.0, mul(pose, float4(slope.x, -slope.y, -1, 0)).xyz, 1e9 };
}

[shader("raygeneration")]
void byQuery() {
    RayQuery<RAY_FLAG_NONE> query;
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, primary());
    while (query.Proceed()) {}
    distances[DispatchRaysIndex().xy] = query.CommittedStatus() == COMMITTED_NOTHING ? 0.0 : query.CommittedRayT();
}

[shader("raygeneration")]
void byPipeline() {
    float distance = 0.0;
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, primary(), distance);
    distances[DispatchRaysIndex().xy] = distance;
}

[shader("closesthit")]
void measure(inout float distance, BuiltInTriangleIntersectionAttributes attributes) {
    distance = RayTCurrent();
}
