// Fills an image with what another shows at the positions that a map, a matrix or a lens gives.

import border;
import gather;
import image;
import sampling;

// Keeps a position, even an infinite one or a NaN, where it fits an `int`.
float2 tamed(float2 position) {
    let limit = 1e9;
    return select(position > -limit, min(position, limit), -limit);
}

// Sets each pixel of a thread's run to the input at `sourceOf` its position.
void warp<F : IFunc<float2, int2>>(uint2 thread, InputImage input, OutputImage output, float4 outside, F sourceOf) {
    let start = output.runOf(thread);
    if (!output.contains(start)) return;
    let length = int(output.format.runLength);

    // A position from `first` up to `end` has all its taps inside the input.
    let first = float(filter() == Filter.Cubic ? 1 : 0);
    let end = float2(input.size) - 1 - first;
    float2 positions[4];
    var isInside = true;
    [unroll] for (int i = 0; i < length; i++) {
        positions[i] = sourceOf(start + int2(i, 0));
        isInside &= all((positions[i] >= first) & (positions[i] < end));
    }

    // Most runs need no border. With no branch between them, all their loads are under way at once.
    Four pixels;
    if (isInside) {
        [unroll] for (int i = 0; i < length; i++) {
            pixels[i] = blendInside(input, Taps(positions[i].x), Taps(positions[i].y));
        }
        return length == 4 ? output.storeFour(start, pixels) : output.store(start, pixels[0]);
    }
    [loop] for (int i = 0; i < length; i++) {
        let at = start + int2(i, 0);
        let position = tamed(sourceOf(at));
        let x = Taps(position.x);
        let y = Taps(position.y);
        let isBeyond = border() == Border.Constant && (x.miss(input.size.x) || y.miss(input.size.y));
        output.store(at, isBeyond ? outside : blend(x, y, (int2 tap) => loadAnywhere(input, tap, outside)));
    }
}

// One coordinate of each position, among floats that may also hold the other.
struct Map {
    ByteAddressBuffer bytes;
    // In bytes: to the first, from one to the next, and from one row to the next.
    uint offset;
    uint step;
    uint pitch;

    float load(int2 at) { return bytes.Load<float>(offset + at.x * step + at.y * pitch); }
}

[numthreads(16, 8, 1)]
void remap(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
           uniform float4 outside, uniform Map x, uniform Map y) {
    warp(thread, input, output, outside, (int2 at) => float2(x.load(at), y.load(at)));
}

// A 3×3 matrix, row by row.
struct Homography {
    float3 x;
    float3 y;
    float3 w;

    float3 apply(int2 at) {
        let columns = transpose(float3x3(x, y, w));
        return at.x * columns[0] + (at.y * columns[1] + columns[2]);
    }
}

// Whether a homography's last row is 0 0 1, which saves a division.
[SpecializationConstant] const bool isAffine = false;

float2 flattened(float3 point) { return isAffine ? point.xy : point.xy / point.z; }

// `backwards` leads from the result to the input.
[numthreads(16, 8, 1)]
void transform(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
               uniform float4 outside, uniform Homography backwards) {
    warp(thread, input, output, outside, (int2 at) => flattened(backwards.apply(at)));
}

[SpecializationConstant] const bool isFisheye = false;

struct Lens {
    float2 focalLength;
    float2 centre;
    // k1 k2 k3, and a fisheye's k4.
    float4 radial;
    // k4 k5 k6.
    float3 divisor;
    // p1 p2.
    float2 tangential;

    // Where a ray lands on the sensor.
    float2 project(float3 ray) {
        let ideal = flattened(ray);
        if (!isFisheye) return focalLength * pinhole(ideal) + centre;
        // A ray from behind lands nowhere.
        return ray.z > 0 ? focalLength * fisheye(ideal) + centre : select(ray.xy > 0, -1e9, 1e9);
    }

    float2 pinhole(float2 ideal) {
        let r2 = dot(ideal, ideal);
        let gain = 1 + r2 * (radial.x + r2 * (radial.y + r2 * radial.z));
        let loss = 1 + r2 * (divisor.x + r2 * (divisor.y + r2 * divisor.z));
        return ideal * (gain / loss) + tangential * (2 * ideal.x * ideal.y) + tangential.yx * (r2 + 2 * ideal * ideal);
    }

    float2 fisheye(float2 ideal) {
        let radius = length(ideal);
        let angle = atan(radius);
        let a2 = angle * angle;
        let bent = angle * (1 + a2 * (radial.x + a2 * (radial.y + a2 * (radial.z + a2 * radial.w))));
        return radius > 0 ? ideal * (bent / radius) : ideal;
    }
}

// `toRay` leads from a pixel of the result to its direction in the camera's frame.
[numthreads(16, 8, 1)]
void rectify(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
             uniform float4 outside, uniform Homography toRay, uniform Lens lens) {
    warp(thread, input, output, outside, (int2 at) => lens.project(toRay.apply(at)));
}
