// A ray's way through the hierarchy. `spg-rays/src/rows.rs` writes the rows that are read here.
implementing spg_rays;

/// A node, a triangle, or half of an instance.
public struct SpgGeometryRow {
    uint4 a, b, c, d;

    float3x4 transform() {
        return float3x4(asfloat(b), asfloat(c), asfloat(d));
    }
}

namespace spg_rays {

typealias Rows = StructuredBuffer<SpgGeometryRow>;

// A link is a row's number, above two bits that say what starts there.
static const uint NODE = 1, TRIANGLE = 2, INSTANCE = 3;
static const uint END = 0, END_OF_INSTANCE = 4;

/// Two levels of hierarchy, neither deeper than 40, and their two ends.
static const uint STACK_SIZE = 82;
typealias Stack = uint[STACK_SIZE];

/// How much wider a box is taken than it is, for each unit of the origin's size. That covers all rounding.
static const float SLACK = 1.0 / (1 << 19);

/// Threads take this many nodes, and then a triangle, in step. With fewer or more, more of them stand idle.
static const uint NODES_A_ROUND = 4;

float largest(float3 vector) {
    return max(vector.x, max(vector.y, vector.z));
}

float smallest(float3 vector) {
    return min(vector.x, min(vector.y, vector.z));
}

/// `a * b + c`, rounded the same wherever it is written. slangc ignores `precise`.
float2 multiplyAdd(float2 a, float2 b, float2 c) {
    return spirv_asm {
        %product:$$float2 = OpFMul $a $b; OpDecorate %product NoContraction;
        %sum:$$float2 = OpFAdd %product $c; OpDecorate %sum NoContraction;
        result:$$float2 = OpCopyObject %sum
    };
}

/// Which side of the edge from `a` to `b` the origin is on. The edge's other triangle gets exactly the opposite.
float side(float2 a, float2 b) {
    return spirv_asm {
        %turned:$$float2 = OpVectorShuffle $b $b 1 0;
        %products:$$float2 = OpFMul $a %turned; OpDecorate %products NoContraction;
        %left:$$float = OpCompositeExtract %products 0;
        %right:$$float = OpCompositeExtract %products 1;
        %difference:$$float = OpFSub %left %right; OpDecorate %difference NoContraction;
        result:$$float = OpCopyObject %difference
    };
}

/// Whether a ray exactly through an edge belongs to the triangle on its positive side.
bool ownsEdge(float2 a, float2 b) {
    return a.y > b.y || (a.y == b.y && a.x < b.x);
}

/// Where a ray meets a triangle.
struct Hit {
    float t;
    float2 barycentrics;
    bool isFront;
    /// The first rows of the instance and of the triangle. No instance starts at 0.
    uint instance, triangle;
}

/// A ray in the space of one level of the hierarchy, ready for its boxes and triangles.
struct Probe {
    float3 origin, inverse, offset;
    float slack;
    /// The axis along which it runs fastest, and the shear that makes it run along that alone.
    uint axis;
    float3 shear;

    __init(float3 origin, float3 direction) {
        const float speed = largest(abs(direction));
        // An infinite inverse would give NaNs on a box's face.
        const float3 moving = select(abs(direction) < speed * 1e-18, speed * 1e-18, direction);
        slack = SLACK * largest(abs(origin));
        this.origin = origin;
        inverse = 1.0 / moving;
        offset = -origin * inverse;
        axis = select(abs(direction.z) == speed, 2u, select(abs(direction.y) == speed, 1u, 0u));
        const float3 turned = turn(direction);
        shear = float3(-turned.xy, 1.0) / turned.z;
    }

    float3 turn(float3 vector) {
        return select(axis == 2, vector, select(axis == 1, vector.zxy, vector.yzx));
    }

    /// When it enters a box, and when it leaves.
    float2 span(float3 middle, float3 reach, float from, float until) {
        const float3 atMiddle = middle * inverse + offset, within = (reach + slack) * abs(inverse);
        return float2(max(largest(atMiddle - within), from), min(smallest(atMiddle + within), until));
    }

    /// A corner as the ray sees it: across the ray, and then how far along.
    float3 project(float3 corner) {
        const float3 turned = turn(corner - origin);
        return float3(multiplyAdd(shear.xy, turned.zz, turned.xy), turned.z * shear.z);
    }

    /// The watertight test of Woop, Benthin and Wald. Both triangles of an edge take a ray that runs exactly through
    /// it, unless `isCounted` asks for one.
    bool meets(float3 a, float3 b, float3 c, bool isCounted, inout Hit hit) {
        const float3 p = project(a), q = project(b), r = project(c);
        const float3 sides = float3(side(q.xy, r.xy), side(r.xy, p.xy), side(p.xy, q.xy));
        const float area = sides.x + sides.y + sides.z;
        if ((smallest(sides) < 0.0 && largest(sides) > 0.0) || area == 0.0) return false;
        if (isCounted) {
            const bool3 owns = bool3(ownsEdge(q.xy, r.xy), ownsEdge(r.xy, p.xy), ownsEdge(p.xy, q.xy));
            if (any(select(sides == 0.0, owns != (area > 0.0), false))) return false;
        }
        const float3 weights = sides / area;
        hit.t = p.z + weights.y * (q.z - p.z) + weights.z * (r.z - p.z);
        hit.barycentrics = weights.yz;
        hit.isFront = (area > 0.0) != (shear.z > 0.0);
        return true;
    }
}

/// All of a search but its stack, which alone cannot stay in registers.
struct Walk {
    RayDesc ray;
    uint flags, mask;
    Hit committed, candidate;
    Probe probe;
    /// What comes next, how many links wait on the stack, and the row from which links count.
    uint link, waiting, base;
    bool isOpaque;

    [ForceInline]
    __init(Rows rows, uint flags, uint mask, RayDesc ray) {
        this.ray = ray;
        this.flags = flags;
        this.mask = mask;
        committed = { ray.TMax, float2(0.0), false, 0, 0 };
        candidate = committed;
        probe = Probe(ray.Origin, ray.Direction);
        const float speed = largest(abs(ray.Direction));
        const bool isRay = all(isfinite(ray.Origin)) && all(isfinite(ray.Direction)) && speed > 0.0;
        link = select(isRay && ray.TMin < ray.TMax && !has(RAY_FLAG_SKIP_TRIANGLES), rows[0].a.x, END);
        waiting = 0;
        base = 0;
        isOpaque = true;
    }

    bool has(uint flag) {
        return (flags & flag) != 0;
    }

    /// Commits opaque hits until it meets one that is not, which it leaves in `candidate`. False at the end.
    [mutating] [ForceInline]
    bool proceed(Rows rows, inout Stack stack) {
        while (link != END) {
            for (uint node = 0; node < NODES_A_ROUND; node++) {
                if ((link & 3) != NODE) break;
                descend(rows, stack);
            }
            if ((link & 3) == TRIANGLE && tryTriangle(rows, stack)) {
                if (!isOpaque) return true;
                commit();
            }
            if ((link & 3) == INSTANCE) {
                enter(rows, stack);
            } else if (link == END_OF_INSTANCE) {
                pop(stack);
                base = 0;
                if (link != END) probe = Probe(ray.Origin, ray.Direction);
            }
        }
        return false;
    }

    [mutating]
    void commit() {
        committed = candidate;
        if (has(RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH)) link = END;
    }

    [mutating] [ForceInline]
    void push(inout Stack stack, uint later) {
        stack[waiting++] = later;
    }

    [mutating] [ForceInline]
    void pop(inout Stack stack) {
        link = END;
        if (waiting > 0) link = stack[--waiting];
    }

    [mutating] [ForceInline]
    void descend(Rows rows, inout Stack stack) {
        const SpgGeometryRow node = rows[base + (link >> 2)];
        const float2 left = probe.span(asfloat(node.a.xyz), asfloat(node.b.xyz), ray.TMin, committed.t);
        const float2 right = probe.span(asfloat(node.c.xyz), asfloat(node.d.xyz), ray.TMin, committed.t);
        const bool2 meets = bool2(left.x <= left.y, right.x <= right.y);
        const bool isLeftFirst = select(meets.y, select(meets.x, left.x <= right.x, false), true);
        link = select(isLeftFirst, node.a.w, node.c.w);
        if (all(meets)) push(stack, select(isLeftFirst, node.c.w, node.a.w));
        if (!any(meets)) pop(stack);
    }

    [mutating] [ForceInline]
    bool tryTriangle(Rows rows, inout Stack stack) {
        candidate.triangle = base + (link >> 2);
        const SpgGeometryRow row = rows[candidate.triangle];
        // The next triangle of its leaf.
        link = row.b.w;
        if (link == END) pop(stack);
        if (!probe.meets(asfloat(row.a.xyz), asfloat(row.b.xyz), asfloat(row.c.xyz), !isOpaque, candidate)) return false;
        const uint cull = select(candidate.isFront, RAY_FLAG_CULL_FRONT_FACING_TRIANGLES,
                                 RAY_FLAG_CULL_BACK_FACING_TRIANGLES);
        return candidate.t > ray.TMin && candidate.t < committed.t && !has(cull);
    }

    [mutating] [ForceInline]
    void enter(Rows rows, inout Stack stack) {
        const SpgGeometryRow row = rows[link >> 2];
        // Its mesh's first row, the link to that mesh's root, its mask, and whether it is opaque.
        const uint4 head = row.a;
        isOpaque = has(RAY_FLAG_FORCE_OPAQUE) || (head.w != 0 && !has(RAY_FLAG_FORCE_NON_OPAQUE));
        if ((head.z & mask) == 0 || has(select(isOpaque, RAY_FLAG_CULL_OPAQUE, RAY_FLAG_CULL_NON_OPAQUE))) {
            pop(stack);
            return;
        }
        push(stack, END_OF_INSTANCE);
        candidate.instance = link >> 2;
        base = head.x;
        link = head.y;
        const float3x4 toObject = row.transform();
        probe = Probe(mul(toObject, float4(ray.Origin, 1.0)), mul(toObject, float4(ray.Direction, 0.0)));
    }
}

/// What a shader can ask of a hit.
struct Surface {
    Rows rows;
    RayDesc ray;
    Hit hit;

    [ForceInline] float3x4 toObject() { return rows[hit.instance].transform(); }
    [ForceInline] float3x4 toWorld() { return rows[hit.instance + 1].transform(); }
    [ForceInline] uint index() { return rows[hit.instance + 1].a.x; }
    [ForceInline] uint id() { return rows[hit.instance + 1].a.y; }
    [ForceInline] uint primitive() { return rows[hit.triangle].a.w; }
    [ForceInline] float3 origin() { return mul(toObject(), float4(ray.Origin, 1.0)); }
    [ForceInline] float3 direction() { return mul(toObject(), float4(ray.Direction, 0.0)); }

    [ForceInline]
    float3[3] corners() {
        const SpgGeometryRow row = rows[hit.triangle];
        return { asfloat(row.a.xyz), asfloat(row.b.xyz), asfloat(row.c.xyz) };
    }
}

}
