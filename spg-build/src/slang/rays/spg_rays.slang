// Stands in for Slang's ray-tracing built-ins, so that their shaders run as compute shaders on any device.
module spg_rays;

__include spg_rays_walk;

public typealias RaytracingAccelerationStructure = StructuredBuffer<SpgGeometryRow>;

/// What can be asked of a hit: the name in a hit shader, the two in a query, and the answer about the `surface`.
#define SPG_FACTS_OF_A_HIT(FACT) \
    FACT(uint, InstanceIndex, InstanceId, surface.index()) \
    FACT(uint, InstanceID, InstanceCustomIndex, surface.id()) \
    FACT(uint, GeometryIndex, GeometryIndex, 0) \
    FACT(uint, PrimitiveIndex, PrimitiveIndex, surface.primitive()) \
    FACT(float3, ObjectRayOrigin, ObjectRayOrigin, surface.origin()) \
    FACT(float3, ObjectRayDirection, ObjectRayDirection, surface.direction()) \
    FACT(float4x3, ObjectToWorld4x3, ObjectToWorld, transpose(surface.toWorld())) \
    FACT(float4x3, WorldToObject4x3, WorldToObject, transpose(surface.toObject()))

#define SPG_OF_QUERY(TYPE, NAME, ANSWER) \
    [ForceInline] public TYPE Candidate##NAME() { let surface = at(walk.candidate); return ANSWER; } \
    [ForceInline] public TYPE Committed##NAME() { let surface = at(walk.committed); return ANSWER; }

#define SPG_OF_QUERY_TWICE(TYPE, NAME, GLSL_NAME, ANSWER) \
    SPG_OF_QUERY(TYPE, NAME, ANSWER) SPG_OF_QUERY(TYPE, Ray##GLSL_NAME, ANSWER)

public struct RayQuery<let ownFlags : RAY_FLAG = RAY_FLAG_NONE> {
    RaytracingAccelerationStructure rows;
    spg_rays::Walk walk;
    spg_rays::Stack stack;

    [mutating] [ForceInline]
    public void TraceRayInline(RaytracingAccelerationStructure scene, RAY_FLAG flags, uint mask, RayDesc ray) {
        rows = scene;
        walk = spg_rays::Walk(scene, ownFlags | flags, mask, ray);
    }

    [mutating] [ForceInline]
    public bool Proceed() {
        // The stack keeps the whole query in memory, and this copy stays in registers.
        var copy = walk;
        const bool hasCandidate = copy.proceed(rows, stack);
        walk = copy;
        return hasCandidate;
    }

    [mutating] [ForceInline] public void Abort() { walk.link = spg_rays::END; }
    [mutating] [ForceInline] public void CommitNonOpaqueTriangleHit() { walk.commit(); }

    // A shader that calls these is refused, but a library that it shares may have them.
    [mutating] public void CommitProceduralPrimitiveHit(float t) {}
    public bool CandidateProceduralPrimitiveNonOpaque() { return false; }

    [ForceInline] public uint RayFlags() { return walk.flags; }
    [ForceInline] public float3 WorldRayOrigin() { return walk.ray.Origin; }
    [ForceInline] public float3 WorldRayDirection() { return walk.ray.Direction; }
    [ForceInline] public float RayTMin() { return walk.ray.TMin; }
    [ForceInline] public float CandidateTriangleRayT() { return walk.candidate.t; }
    [ForceInline] public float CommittedRayT() { return walk.committed.t; }
    [ForceInline] public CANDIDATE_TYPE CandidateType() { return CANDIDATE_NON_OPAQUE_TRIANGLE; }

    [ForceInline]
    public COMMITTED_STATUS CommittedStatus() {
        return select(walk.committed.instance != 0, COMMITTED_TRIANGLE_HIT, COMMITTED_NOTHING);
    }

    SPG_FACTS_OF_A_HIT(SPG_OF_QUERY_TWICE)
    SPG_OF_QUERY_TWICE(bool, TriangleFrontFace, FrontFace, surface.hit.isFront)
    SPG_OF_QUERY_TWICE(float2, TriangleBarycentrics, Barycentrics, surface.hit.barycentrics)
    SPG_OF_QUERY_TWICE(uint, InstanceContributionToHitGroupIndex, InstanceShaderBindingTableRecordOffset, 0)
    SPG_OF_QUERY(float3x4, ObjectToWorld3x4, surface.toWorld())
    SPG_OF_QUERY(float3x4, WorldToObject3x4, surface.toObject())
    SPG_OF_QUERY(float3[3], GetIntersectionTriangleVertexPositions, surface.corners())

    [ForceInline] spg_rays::Surface at(spg_rays::Hit hit) { return spg_rays::Surface(rows, walk.ray, hit); }
}

namespace spg_rays {

/// The launch's miss and hit shaders. spg writes `SpgShaders` for each entry point.
public interface IShaders {
    static void runMiss<Payload>(uint index, inout Payload payload);
    static void runClosestHit<Payload>(float2 barycentrics, inout Payload payload);
    static void runAnyHit<Payload>(float2 barycentrics, inout Payload payload);
}

/// A payload as a shader declares it, and whatever more the caller's has. A GPU too hands over memory, not a type.
public struct Overlay<Declared, Given> {
    public Declared declared;
    public Given rest;
}

enum Verdict { Accept, Ignore, AcceptAndEnd }

// What the built-ins answer in this thread.
static uint3 launchIndex, launchSize;
static RayDesc currentRay;
static uint currentFlags, currentKind;
static float3 currentCorners[3];
static Verdict verdict;
#define SPG_DECLARE(TYPE, NAME, GLSL_NAME, ANSWER) static TYPE current##NAME;
SPG_FACTS_OF_A_HIT(SPG_DECLARE)

/// Finds this thread's place in a launch of `size.xyz`, whose groups take tiles that are `size.w` wide.
public bool begin(uint4 size, uint3 group, uint thread, uint threads) {
    launchSize = size.xyz;
    launchIndex = uint3(group.xy * uint2(size.w, threads / size.w) + uint2(thread % size.w, thread / size.w), group.z);
    return all(launchIndex < launchSize);
}

// spg turns `IgnoreHit()` and `AcceptHitAndEndSearch()` into a `return` of these.
public void ignoreHit() { verdict = Verdict.Ignore; }
public void acceptHitAndEndSearch() { verdict = Verdict.AcceptAndEnd; }

/// Compilers drop the reads whose answers no shader asks for.
[ForceInline]
void show(Surface surface) {
#define SPG_SHOW(TYPE, NAME, GLSL_NAME, ANSWER) current##NAME = ANSWER;
    SPG_FACTS_OF_A_HIT(SPG_SHOW)
    currentCorners = surface.corners();
    currentKind = select(surface.hit.isFront, HIT_KIND_TRIANGLE_FRONT_FACE, HIT_KIND_TRIANGLE_BACK_FACE);
    currentRay.TMax = surface.hit.t;
}

}

extern struct SpgShaders : spg_rays::IShaders;

/// A function of an imported module would otherwise tie with the built-in of its name.
#define SPG_BUILT_IN [OverloadRank(1)] public

/// There is one hit group, so the two numbers that would choose among several mean nothing.
[ForceInline]
SPG_BUILT_IN void TraceRay<Payload>(RaytracingAccelerationStructure scene, uint flags, uint mask, uint hitGroup,
                              uint hitGroupStride, uint missIndex, RayDesc ray, inout Payload payload) {
    using namespace spg_rays;
    currentRay = ray;
    currentFlags = flags;
    var walk = Walk(scene, flags, mask, ray);
    Stack stack;
    while (walk.proceed(scene, stack)) {
        show(Surface(scene, ray, walk.candidate));
        verdict = Verdict.Accept;
        SpgShaders.runAnyHit(walk.candidate.barycentrics, payload);
        if (verdict != Verdict.Ignore) walk.commit();
        if (verdict == Verdict.AcceptAndEnd) break;
    }
    if (walk.committed.instance == 0) {
        currentRay.TMax = ray.TMax;
        SpgShaders.runMiss(missIndex & 0xffff, payload);
    } else if (!walk.has(RAY_FLAG_SKIP_CLOSEST_HIT_SHADER)) {
        show(Surface(scene, ray, walk.committed));
        SpgShaders.runClosestHit(walk.committed.barycentrics, payload);
    }
}

SPG_BUILT_IN uint3 DispatchRaysIndex() { return spg_rays::launchIndex; }
SPG_BUILT_IN uint3 DispatchRaysDimensions() { return spg_rays::launchSize; }
SPG_BUILT_IN float3 WorldRayOrigin() { return spg_rays::currentRay.Origin; }
SPG_BUILT_IN float3 WorldRayDirection() { return spg_rays::currentRay.Direction; }
SPG_BUILT_IN float RayTMin() { return spg_rays::currentRay.TMin; }
SPG_BUILT_IN float RayTCurrent() { return spg_rays::currentRay.TMax; }
SPG_BUILT_IN uint RayFlags() { return spg_rays::currentFlags; }
SPG_BUILT_IN uint HitKind() { return spg_rays::currentKind; }
SPG_BUILT_IN float3x4 ObjectToWorld3x4() { return transpose(ObjectToWorld4x3()); }
SPG_BUILT_IN float3x4 WorldToObject3x4() { return transpose(WorldToObject4x3()); }
SPG_BUILT_IN float3x4 ObjectToWorld() { return ObjectToWorld3x4(); }
SPG_BUILT_IN float3x4 WorldToObject() { return WorldToObject3x4(); }

SPG_BUILT_IN float3 HitTriangleVertexPosition(uint index) {
    let corners = spg_rays::currentCorners;
    return select(index == 0, corners[0], select(index == 1, corners[1], corners[2]));
}

#define SPG_OF_SHADER(TYPE, NAME, GLSL_NAME, ANSWER) SPG_BUILT_IN TYPE NAME() { return spg_rays::current##NAME; }
SPG_FACTS_OF_A_HIT(SPG_OF_SHADER)
