// What all conformance kernels share. Each of 256 threads takes one row of inputs and reports a column of results.
#pragma once

#include <initializer_list>

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

constexpr int THREADS = 256;
constexpr u32 FULL = 0xffffffff;

// The first 144 rows pair every edge value with every other; the rest are random. Mirrored in conformance/inputs.rs.
struct Row {
    u64 l[3];    // 64-bit integers
    u64 d[3];    // bits of doubles
    u64 y;       // bits of a double that is hard to convert
    u32 i[3];    // 32-bit integers
    u32 f[3];    // bits of floats
    u32 h[3];    // pairs of halves
    u32 b[3];    // pairs of bfloat16
    u32 x;       // bits of a float that is hard to convert
    float t[3];  // from -1.5 to 2.5
};

enum Kind : u32 { EXACT = 1, NEAR_FLOAT, NEAR_DOUBLE, UPPER_HALF };

// How a column is compared with the recording.
struct Rule {
    Kind kind;
    u32 line;
    float relative, absolute;
};

struct Results {
    u32* words;
    Rule* rules;
    int thread, column;

    __device__ void put(u32 bits, Rule rule) {
        if (thread == 0) rules[column] = rule;
        words[column++ * THREADS + thread] = bits;
    }
    template <class T>
    __device__ void exact(T value, u32 line) {
        u32 parts[(sizeof(T) + 3) / 4] = {};
        memcpy(parts, &value, sizeof(T));
        for (u32 part : parts) put(part, {EXACT, line});
    }
    __device__ void near(float value, float ulps, float absolute, u32 line) {
        put(__float_as_uint(value), {NEAR_FLOAT, line, ulps * 0x1p-23f, absolute});
    }
    __device__ void near(double value, float ulps, float absolute, u32 line) {
        put(__double2loint(value), {NEAR_DOUBLE, line, ulps * 0x1p-52f, absolute});
        put(__double2hiint(value), {UPPER_HALF, line});
    }
};

#define SAME(...) out.exact(__VA_ARGS__, __LINE__)
#define NEAR(value, ulps, absolute) out.near(value, ulps, absolute, __LINE__)

struct Arguments {
    const Row* rows;
    u32* words;
    Rule* rules;
    u32* scratch;  // 256 zeroed words, compared exactly afterwards
    u64 image;     // the case's texture or surface
};

__device__ inline int thread_in_grid() {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

#define KERNEL(name)                                                                                        \
    __device__ __forceinline__ void name##_body(const Row& in, Results& out, int id, u32* scratch, u64 image); \
    extern "C" __global__ void name(Arguments all) {                                                        \
        int id = thread_in_grid();                                                                          \
        Results out{all.words, all.rules, id, 0};                                                           \
        name##_body(all.rows[id], out, id, all.scratch, all.image);                                         \
    }                                                                                                       \
    __device__ __forceinline__ void name##_body(const Row& in, Results& out, int id, u32* scratch, u64 image)

// One instruction on raw bits. `d` and `s` are the register classes of its result and sources: h, r or l.
using bits_h = u16;
using bits_r = u32;
using bits_l = u64;
#define PTX(d, text, ...) [&] { bits_##d result; asm volatile(text : "=" #d(result) : __VA_ARGS__); return result; }()
#define OP1(d, s, op, a) PTX(d, op " %0, %1;", #s(bits_##s(a)))
#define OP2(d, s, op, v) PTX(d, op " %0, %1, %2;", #s(bits_##s(v[0])), #s(bits_##s(v[1])))
#define OP3(d, s, op, v) PTX(d, op " %0, %1, %2, %3;", #s(bits_##s(v[0])), #s(bits_##s(v[1])), #s(bits_##s(v[2])))
#define TEST2(s, op, v) \
    PTX(r, "{.reg .pred p; " op " p, %1, %2; selp.u32 %0, 1, 0, p;}", #s(bits_##s(v[0])), #s(bits_##s(v[1])))

// Packs small results into one word.
template <int Bits = 1, class... T>
__device__ u32 flags(T... values) {
    u32 word = 0;
    ((word = word << Bits | u32(values)), ...);
    return word;
}

#define FLOAT_TESTS(s, type, v)                                                                              \
    flags(TEST2(s, "setp.eq" type, v), TEST2(s, "setp.ne" type, v), TEST2(s, "setp.lt" type, v),             \
          TEST2(s, "setp.le" type, v), TEST2(s, "setp.gt" type, v), TEST2(s, "setp.ge" type, v),             \
          TEST2(s, "setp.equ" type, v), TEST2(s, "setp.neu" type, v), TEST2(s, "setp.ltu" type, v),          \
          TEST2(s, "setp.leu" type, v), TEST2(s, "setp.gtu" type, v), TEST2(s, "setp.geu" type, v),          \
          TEST2(s, "setp.num" type, v), TEST2(s, "setp.nan" type, v))

// An instruction in each rounding mode.
#define ROUNDINGS(OP, d, s, op, rest, v) \
    SAME(OP(d, s, op ".rn" rest, v));    \
    SAME(OP(d, s, op ".rz" rest, v));    \
    SAME(OP(d, s, op ".rm" rest, v));    \
    SAME(OP(d, s, op ".rp" rest, v))
