// Every kind of operation, on random numbers: floats from -2 to 2, and integers from 1 to 15.
// A thread's results are 32 elements in a row, so that a difference names its operation.

#define ENTRY(NAME, T) [numthreads(32, 1, 1)] \
    void NAME(uint i: SV_GroupIndex, uniform StructuredBuffer<T> given, uniform RWStructuredBuffer<T> seen)
#define START let a = given[i]; let b = given[32 + i]; let c = given[64 + i]; uint next = 32 * i
#define SEE(VALUE) seen[next++] = VALUE

// Spreads a small number over all bits.
uint4 scatter(uint4 small, uint i) {
    const uint4 mixed = (small + 16 * i) * 2654435761u;
    return (mixed ^ mixed >> 15) * 2246822519u;
}

ENTRY(floats, float4) {
    START;
    SEE(a + b * c); SEE(a - b); SEE(-a); SEE(a / (abs(b) + 0.25)); SEE(fmod(a, abs(b) + 0.5)); SEE(mad(a, b, c));
    SEE(floor(a)); SEE(ceil(a)); SEE(trunc(a)); SEE(round(a)); SEE(frac(a)); SEE(sign(a)); SEE(saturate(a));
    SEE(min(a, b)); SEE(max(a, b)); SEE(clamp(a, -0.5, 1)); SEE(lerp(a, b, c)); SEE(step(a, b));
    SEE(smoothstep(-1, 1.5, a)); SEE(sqrt(abs(a))); SEE(rsqrt(abs(a) + 0.1)); SEE(rcp(abs(a) + 0.1));
    SEE(radians(a)); SEE(degrees(a)); SEE(ldexp(a, int4(b * 4)));
    float4 whole; int4 exponent;
    SEE(modf(a, whole)); SEE(whole); SEE(frexp(a * 100, exponent)); SEE(exponent);
    precise float4 apart = a * b + c;
    SEE(apart);
}

ENTRY(transcendentals, float4) {
    START;
    SEE(sin(a)); SEE(cos(a)); SEE(tan(a / 2)); SEE(asin(a / 2)); SEE(acos(a / 2)); SEE(atan(a * 3)); SEE(atan2(a, b));
    SEE(sinh(a)); SEE(cosh(a)); SEE(tanh(a * 3)); SEE(asinh(a)); SEE(acosh(abs(a) + 1.1)); SEE(atanh(a / 2.1));
    SEE(exp(a)); SEE(exp2(a)); SEE(log(abs(a) + 0.01)); SEE(log2(abs(a) + 0.01)); SEE(log10(abs(a) + 0.01));
    SEE(pow(abs(a) + 0.01, b)); SEE(pow(abs(a), 2));
}

ENTRY(geometry, float4) {
    START;
    SEE(dot(a, b)); SEE(length(a)); SEE(length(a.x)); SEE(distance(a, b)); SEE(normalize(a));
    SEE(float4(cross(a.xyz, b.xyz), 0)); SEE(reflect(a, b)); SEE(faceforward(a, b, c));
    SEE(refract(normalize(a), normalize(b), 0.7)); SEE(refract(normalize(a), normalize(b), 1.9));
}

ENTRY(matrices, float4) {
    START;
    const float3x4 wide = float3x4(a, b, c);
    const float4x4 square = float4x4(a, b, c, given[96 + i]);
    SEE(float4(mul(wide, a), 0)); SEE(mul(b.xyz, wide)); SEE(mul(square, square)[i % 4]);
    SEE(mul(transpose(wide), wide)[2]); SEE((square * 2 - square * square)[1]);
    SEE(float4(determinant(square), determinant(float3x3(a.xyz, b.xyz, c.xyz)), determinant(float2x2(a)), 0));
    float4x4 changed = square;
    changed[i % 4][i / 8] = 9;
    SEE(changed[0] + changed[1] + changed[2] + changed[3]);
}

ENTRY(comparisons, float4) {
    START;
    const float4 odd = select(a > 1, asfloat(0x7fc00000), select(a < -1, asfloat(0xff800000), round(a)));
    const float4 even = round(b);
    SEE(odd == even); SEE(odd != even); SEE(odd < even); SEE(odd <= even); SEE(odd > even); SEE(odd >= even);
    SEE(isnan(odd)); SEE(isinf(odd)); SEE(isfinite(odd)); SEE(any(a > 1)); SEE(all(a > -1));
    SEE(and(a > 0, b > 0)); SEE(or(a > 0, b > 0)); SEE(!(a > 0)); SEE((a > 0) == (b > 0)); SEE((a > 0) != (b > 0));
    SEE(select(a > 0, b > 0, c > 0));
}

// Vulkan leaves the remainder of a negative number undefined.
#define INTEGERS(NAME, S, BITS) typealias NAME##4 = vector<S, 4>; ENTRY(NAME, NAME##4) {                       \
    typealias T = NAME##4;                                                                                   \
    START;                                                                                                   \
    const T x = T(vector<uint64_t, 4>(scatter(uint4(a), i)) << 32 | scatter(uint4(c), i + 99));              \
    const T y = T(vector<uint64_t, 4>(scatter(uint4(b), i)) << 32 | scatter(uint4(a), i + 7));               \
    const T count = c * T(5) % T(BITS);                                                                      \
    SEE(x + y); SEE(x - y); SEE(x * y); SEE(x / b); SEE(max(x, T(0)) % b); SEE(T(0) - x); SEE(~x);           \
    SEE(x & y); SEE(x | y); SEE(x ^ y); SEE(x << count); SEE(x >> count); SEE(x / T(7));                     \
    SEE(min(x, y)); SEE(max(x, y)); SEE(clamp(x, a, T(100))); SEE(abs(x)); SEE(T(x < y)); SEE(T(x >= y));    \
    SEE(T(vector<int8_t, 4>(x))); SEE(T(vector<uint8_t, 4>(x))); SEE(T(vector<int16_t, 4>(x)));              \
    SEE(T(vector<uint16_t, 4>(x))); SEE(T(int4(x))); SEE(T(uint4(x))); SEE(T(vector<int64_t, 4>(x) >> 33));  \
    SEE(T(float4(x >> T(BITS - 7)) * 0.75)); SEE(T(double4(x >> T(BITS / 2)) * 0.5)); SEE(T(bool4(x & T(1)))); \
}

INTEGERS(bytes, uint8_t, 8)
INTEGERS(signedBytes, int8_t, 8)
INTEGERS(shorts, uint16_t, 16)
INTEGERS(signedShorts, int16_t, 16)
INTEGERS(words, uint, 32)
INTEGERS(signedWords, int, 32)
INTEGERS(longs, uint64_t, 64)
INTEGERS(signedLongs, int64_t, 64)

ENTRY(bits, uint4) {
    START;
    const uint4 x = scatter(a, i), sparse = x >> (2 * b) << c;
    SEE(countbits(x)); SEE(reversebits(x)); SEE(firstbitlow(sparse)); SEE(firstbithigh(sparse));
    SEE(firstbithigh(int4(x) >> int4(2 * b))); SEE(sign(int4(a) - 8));
    SEE(bitfieldExtract(x, b.x, c.x)); SEE(bitfieldExtract(int4(x), b.x, c.x)); SEE(bitfieldInsert(x, a, b.x, c.x));
    const float4 fractions = float4(int4(a) - 8) / 7;
    SEE(f32tof16(float4(a) / 8)); SEE(asuint(f16tof32(x & 0xbfff | 0x400)));
    SEE(uint4(packUnorm4x8(fractions), packSnorm4x8(fractions), packUnorm2x16(fractions.xy), packSnorm2x16(fractions.zw)));
    SEE(uint4(unpackUnorm4x8ToFloat(x.x) * 255 + 0.5)); SEE(int4(round(unpackSnorm4x8ToFloat(x.x) * 127)));
    SEE(uint4(bit_cast<vector<uint8_t, 4>>(x.x))); SEE(bit_cast<uint>(vector<uint16_t, 2>(x.xy)));
    SEE(bit_cast<uint2>(bit_cast<uint64_t>(x.xy) * 3).xyxy);
}

ENTRY(halves, half4) {
    START;
    SEE(a + b); SEE(a - b); SEE(a * b); SEE(-a); SEE(a / (abs(b) + 0.5h)); SEE(min(a, b)); SEE(floor(a)); SEE(sqrt(abs(a)));
    SEE(exp2(a)); SEE(half4(a < b)); SEE(half4(int4(a * 8))); SEE(half4(double4(a) / 3)); SEE(select(a > 0, b, 1.5h));
    SEE(asfloat16(asuint16(a) ^ uint16_t(0x8000))); SEE(clamp(a, -1.0h, 0.5h));
}

ENTRY(doubles, double4) {
    START;
    SEE(a + b * c); SEE(a / (abs(b) + 0.25l)); SEE(sqrt(abs(a))); SEE(floor(a)); SEE(frac(a)); SEE(min(a, b)); SEE(-a);
    SEE(fma(a, b, c)); SEE(double4(float4(a))); SEE(double4(vector<int64_t, 4>(a * 1e15l))); SEE(double4(a < b));
    SEE(dot(a, b));
}

static const uint PRIMES[8] = { 2, 3, 5, 7, 11, 13, 17, 19 };
static uint calls = 3;

uint firstOver(uint limit, inout uint steps[4]) {
    ++calls;
    for (uint at = 0; at < 8; ++at) {
        ++steps[at % 4];
        if (PRIMES[at] > limit) return at;
    }
    return 99;
}

interface IShape { uint area(); }
struct Square : IShape { uint side; uint area() { return side * side; } }
struct Strip : IShape { uint2 sides; uint area() { return sides.x * sides.y; } }

ENTRY(control, uint4) {
    START;
    uint steps[4] = { 0, 0, 0, 0 };
    SEE(uint4(firstOver(a.x, steps), firstOver(2 * a.y, steps), steps[b.x % 4], calls));
    uint x = a.x, y = a.y, rounds = 0;
    do {
        const uint rest = x % y;
        x = y; y = rest;
        if (x % 2 == 0) continue;
        ++rounds;
    } while (y != 0);
    SEE(uint4(x, y, rounds, 0));
    uint4 total = 0;
    for (uint outer = 0; outer < b.x; ++outer) {
        switch ((outer + c.x) % 6) {
        case 0: case 4: total.x += 1; break;
        case 1: continue;
        case 2: for (uint inner = 0; ; ++inner) { if (inner == c.y) break; total[inner % 4] += outer; } break;
        default: total = total.yzwx;
        }
        if (total.w > 40) break;
    }
    SEE(total);
    IShape shape = Square(a.x);
    if (i % 2 == 0) shape = Strip(b.xy);
    SEE(shape.area());
}

[SpecializationConstant] const uint turns = 3;

void bump(inout uint2 pair) { pair.y += 1; }

// What constants decide is settled in translation. All else must stay as it is written.
ENTRY(folding, uint4) {
    START;
    uint4 window[8];
    [unroll] for (uint at = 0; at < 2 * turns; ++at) window[at] = at % 2 == 0 ? a * at : b + at;
    SEE(window[turns] + window[turns >> 1] + window[c.x % 6]);
    uint last = 0;
    [unroll] for (uint at = 0; at < 8; ++at) { last = at; if (at == a.x) break; }
    uint sum = 0;
    [unroll] for (uint at = 0; at < turns; ++at) {
        if (at == a.y % 4) continue;
        for (uint inner = 0; inner < b.x; ++inner) sum += at + 1;
    }
    uint2 pair = uint2(1, 2);
    for (uint at = 0; at < b.y; ++at) bump(pair);
    SEE(uint4(last, sum, pair));
    uint same = 5, differs = 5, many = 0;
    if (a.z > 7) { same = 5; differs = 6; }
    [unroll] for (uint at = 0; at < 300; ++at) many += a.w ^ at;
    uint table[3] = { 0, 0, 0 };
    table[c.y % 3] = 1;
    const uint small = scatter(a, i).x & 0x7fff;
    SEE(uint4(small / 3, small % 7, int(small) / 1000, int(i) % 23));
    SEE(uint4(same, differs, many, table[1] == 0 ? b.z : b.w));
}

groupshared uint cells[8];
groupshared int extremes[2];

ENTRY(atomics, uint) {
    const uint a = given[i];
    if (i < 8) cells[i] = i == 3 ? ~0 : 0;
    if (i < 2) extremes[i] = 0;
    GroupMemoryBarrierWithGroupSync();
    uint before;
    InterlockedAdd(cells[0], a, before); InterlockedOr(cells[1], 1 << a); InterlockedXor(cells[2], a * i);
    InterlockedAnd(cells[3], ~(1 << a)); InterlockedMax(cells[4], a << 28); InterlockedCompareStore(cells[5], 0, 7);
    InterlockedMin(extremes[0], 8 - int(a)); InterlockedMax(extremes[1], 8 - int(a));
    InterlockedAdd(seen[100], a); InterlockedMin(seen[101], a); InterlockedXor(seen[102], a * i);
    InterlockedExchange(seen[200 + i], a, before);
    seen[300 + i] = before;
    InterlockedCompareExchange(seen[400 + i], a, 99, before);
    seen[500 + i] = before;
    GroupMemoryBarrierWithGroupSync();
    if (i < 10) seen[i] = i < 8 ? cells[i % 8] : extremes[i % 2];
}
