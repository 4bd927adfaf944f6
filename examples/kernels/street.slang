// A street, as a raw camera and a lidar see it. It stands in for the demo's sensors.
// Metres, from the lidar: x is ahead, y to the left and z up.

static const float GROUND = -1.9;
static const float FAR = 160.0;
static const float3 SUN = normalize(float3(-0.62, -0.52, 0.58));

/// What the sensor reads in the dark, and at most.
static const float BLACK = 256.0;
static const float WHITE = 4095.0;

static const float3 PAINTS[] = {
    { 0.02, 0.05, 0.14 }, { 0.1, 0.11, 0.125 }, { 0.16, 0.015, 0.02 }, { 0.03, 0.035, 0.04 }, { 0.02, 0.08, 0.08 },
};

enum Kind { Ground, House, Paint, Glass, Metal, Leaves }

struct Surface {
    float distance;
    Kind kind;
    /// From 0 to 1, and another for each house and car.
    float which;
}

Surface nearer(Surface one, float distance, Kind kind, float which = 0.0) {
    return distance < one.distance ? Surface(distance, kind, which) : one;
}

float random(float seed) { return frac(sin(seed * 12.9898 + 4.1) * 43.75854); }

float box(float3 at, float3 half, float round) { return length(max(abs(at) - half + round, 0.0)) - round; }

/// The place within its cell of a row along the street, and that cell's number.
float3 repeat(float3 at, float period, float side, out float which) {
    const float cell = round(at.x / period);
    which = random(cell + 17.0 * side);
    return float3(at.x - cell * period, at.yz);
}

Surface car(Surface world, float3 at, float which) {
    const float3 both = float3(abs(at.xy), at.z);
    const float3 tapered = float3(abs(at.x + 0.25), both.y, at.z) + float3(0.55, 0.2, 0.0) * (at.z - 1.0);
    const float cabin = 0.85 * box(tapered - float3(0.0, 0.0, 1.0), float3(1.35, 0.8, 0.52), 0.14);
    const bool isWindow = abs(at.z - 1.22) < 0.2 && (tapered.y < 0.66 || tapered.x < 1.18);
    const float wheel = max(length(both.xz - float2(1.35, 0.33)) - 0.33, abs(both.y - 0.78) - 0.13);
    world = nearer(world, box(at - float3(0.0, 0.0, 0.62), float3(2.15, 0.88, 0.38), 0.2), Kind.Paint, which);
    world = nearer(world, cabin, isWindow ? Kind.Glass : Kind.Paint, which);
    return nearer(world, wheel, Kind.Metal);
}

/// The nearest surface. One side of the street mirrors the other, a little further on.
Surface street(float3 point) {
    const float side = point.y > 1.8 ? 1.0 : -1.0;
    const float3 at = float3(point.x + 3.0 * side, abs(point.y - 1.8), point.z - GROUND);
    Surface world = { min(at.z, length(max(float2(6.0 - at.y, at.z - 0.14), 0.0))), Kind.Ground, 0.0 };
    float which;

    float3 local = repeat(at, 11.0, side, which);
    const float house = box(local - float3(0.0, 17.0, 0.0), float3(5.2, 6.0, 6.3 + 3.0 * floor(3.0 * which)), 0.05);
    // The next house may be taller, so no step goes far into its cell.
    world = nearer(world, min(house, max(11.0 - at.y, 5.8 - abs(local.x))), Kind.House, which);

    local = repeat(at, 13.0, side, which) - float3(0.0, 7.6, 0.0);
    const float3 bumps = sin(2.6 * at + 1.3 * sin(1.9 * at.yzx));
    const float crown = length(local - float3(0.0, 0.0, 4.7)) - 1.6 - 0.5 * which + 0.22 * bumps.x * bumps.y * bumps.z;
    world = nearer(world, 0.7 * crown, Kind.Leaves, which);
    world = nearer(world, box(local, float3(0.15, 0.15, 3.5), 0.15), Kind.Metal);

    local = repeat(at, 7.5, side, which);
    world = car(world, local - float3(0.0, 4.8, 0.0), which);
    return car(world, point - float3(15.0, 0.0, GROUND), 0.0);
}

/// What a ray meets, with the distance along it.
Surface trace(float3 from, float3 ray) {
    float range = 0.0;
    Surface met;
    for (int step = 0; step < 160 && range < FAR; step++) {
        met = street(from + range * ray);
        range += met.distance;
        if (met.distance < 0.0007 * range) break;
    }
    return Surface(range, met.kind, met.which);
}

float3 sky(float3 ray) { return lerp(float3(0.80, 0.80, 0.78), float3(0.13, 0.33, 0.75), sqrt(saturate(2.2 * ray.z))); }

float3 colorOf(Surface met, float3 at) {
    const float3 hue = 0.5 + 0.5 * cos(6.283 * (met.which + float3(0.0, 0.62, 0.38)));
    const float across = abs(at.y - 1.8), height = at.z - GROUND;
    const bool isLine = across < 0.08 && frac(at.x / 6.0 + 0.75) < 0.4 && abs(at.x - 9.5) > 2.0 || abs(across - 3.6) < 0.06;
    const bool isCrossing = abs(at.x - 9.5) < 1.4 && across < 3.3 && frac(across + 0.25) < 0.5;
    const float2 pane = abs(frac(float2(at.x / 2.2 + across / 2.6, height / 3.0)) - 0.5);
    switch (met.kind) {
    case Kind.Ground: return across > 5.95 ? float3(0.18, 0.165, 0.15) : isLine || isCrossing ? 0.42 : 0.04;
    case Kind.House: return all(pane < 0.25) ? float3(0.03, 0.05, 0.08) : lerp(float3(0.26, 0.16, 0.11), hue, 0.06);
    case Kind.Paint: return PAINTS[int(5.0 * met.which)];
    case Kind.Leaves: return float3(0.03 + 0.06 * met.which, 0.1, 0.02);
    default: return float3(0.02, 0.02, 0.025);
    }
}

/// The light that comes back along a ray, in linear RGB.
float3 light(float3 from, float3 ray) {
    const Surface met = trace(from, ray);
    if (met.distance >= FAR) return sky(ray);
    const float3 at = from + met.distance * ray;
    float3 normal = 0.0;
    for (int corner = 0; corner < 4; corner++) {
        const float3 towards = 2.0 * float3(corner % 2, corner / 2, corner % 3 == 0 ? 1 : 0) - 1.0;
        normal += towards * street(at + 0.01 * towards).distance;
    }
    normal = normalize(normal);

    float sun = 1.0;
    for (float range = 0.2; range < 24.0 && sun > 0.01;) {
        const float clearance = street(at + 0.03 * normal + range * SUN).distance;
        sun = min(sun, 30.0 * clearance / range);
        range += max(clearance, 0.08);
    }
    const float open = saturate(0.35 + street(at + 0.7 * normal).distance);
    const float3 direct = float3(1.25, 1.05, 0.8) * saturate(sun) * saturate(dot(normal, SUN));
    const float3 ambient = float3(0.42, 0.48, 0.6) * open * (0.85 + 0.15 * normal.z);
    const float gloss = met.kind == Kind.Paint || met.kind == Kind.Glass ? 0.05 : 0.0;
    const float3 color = colorOf(met, at) * (direct + ambient) + gloss * open * sky(reflect(ray, normal));
    return lerp(color, sky(ray), pow(met.distance / FAR, 1.6));
}

/// A frame of 12 bits in the pattern RGGB, through a lens with the radial distortion `k`.
[numthreads(8, 8, 1)]
void expose(uint2 pixel: SV_DispatchThreadID, uniform int width, uniform int height, uniform float focalLength,
            uniform float2 centre, uniform float2 k, uniform float3 position, uniform float3 gains,
            uniform RWStructuredBuffer<uint16_t> raw) {
    if (pixel.x >= width || pixel.y >= height) return;
    const uint channel = pixel.x % 2 + pixel.y % 2;
    float sum = 0.0;
    // A few rays to a pixel blur it a little, as a sensor's filter does.
    for (int sample = 0; sample < 3; sample++) {
        const float2 bent = (pixel + 0.7 * sin(2.094 * sample + float2(0.4, 1.97)) - centre) / focalLength;
        float2 straight = bent;
        for (int round = 0; round < 12; round++) {
            const float square = dot(straight, straight);
            straight = bent / (1.0 + square * (k.x + square * k.y));
        }
        sum += light(position, normalize(float3(1.0, -straight)))[channel];
    }
    raw[pixel.y * width + pixel.x] = uint16_t(lerp(BLACK, WHITE, saturate(sum / 3.0 / gains[channel])));
}

/// One turn of a lidar, as x, y, z and intensity. A ray that meets nothing gives a point that is not a number.
[numthreads(8, 8, 1)]
void scan(uint2 shot: SV_DispatchThreadID, uniform int steps, uniform int beams,
          uniform RWStructuredBuffer<float4> points) {
    if (shot.x >= steps || shot.y >= beams) return;
    const float azimuth = radians(360.0 * shot.x / steps), elevation = radians(10.0 - 30.0 * shot.y / beams);
    const float3 ray = float3(cos(elevation) * float2(cos(azimuth), sin(azimuth)), sin(elevation));
    const Surface met = trace(0.0, ray);
    const float3 point = met.distance * ray;
    points[shot.y * steps + shot.x] = met.distance < FAR ? float4(point, colorOf(met, point).r) : asfloat(0x7fc00000);
}
