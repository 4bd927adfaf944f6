RaytracingAccelerationStructure scene;
RWTexture2D<float> image;

[shader("raygeneration")]
void measure() {
    const uint2 pixel = DispatchRaysIndex().xy;
    const RayDesc ray = { float3(pixel + 0.5, 0.0), 0.0, float3(0.0, 0.0, 1.0), 100.0 };
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    query.Proceed();
    image[pixel] = query.CommittedRayT();
}

[shader("raygeneration")]
void shade() {
    const uint2 pixel = DispatchRaysIndex().xy;
    const RayDesc ray = { float3(pixel + 0.5, 0.0), 0.0, float3(0.0, 0.0, 1.0), 100.0 };
    float brightness;
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray, brightness);
    image[pixel] = brightness;
}

[shader("closesthit")]
void lit(inout float brightness, BuiltInTriangleIntersectionAttributes hit) { brightness = 1.0 / RayTCurrent(); }

[shader("miss")]
void day(inout float brightness) { brightness = 1.0; }

[shader("miss")]
void night(inout float brightness) { brightness = 0.0; }
