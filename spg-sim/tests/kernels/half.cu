#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "conformance.cuh"

KERNEL(half_arithmetic) {
    SAME(OP2(h, h, "add.rn.f16", in.h));
    SAME(OP2(r, r, "sub.rn.f16x2", in.h));
    SAME(OP2(r, r, "mul.rn.f16x2", in.h));
    SAME(OP3(r, r, "fma.rn.f16x2", in.h));
    SAME(OP3(h, h, "fma.rn.sat.f16", in.h));
    SAME(OP2(r, r, "add.rn.ftz.f16x2", in.h));
    SAME(OP1(r, r, "neg.f16x2", in.h[0]));
    SAME(OP1(h, h, "abs.f16", in.h[0]));
    SAME(PTX(r, "{.reg .b32 p; mul.f16x2 p, %1, %2; add.f16x2 %0, p, %3;}", "r"(in.h[1]), "r"(in.h[2]), "r"(in.h[0])));
}

KERNEL(half_comparisons) {
    SAME(FLOAT_TESTS(h, ".f16", in.h));
    SAME(OP2(r, r, "set.lt.f16x2.f16x2", in.h));
    SAME(OP2(r, r, "set.geu.u32.f16x2", in.h));
    SAME(OP2(h, h, "set.eq.f16.f16", in.h));
    SAME(PTX(r, "{.reg .pred p, q; setp.le.f16x2 p|q, %1, %2; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;}",
             "r"(in.h[0]), "r"(in.h[1])));
}

KERNEL(half_conversions) {
    ROUNDINGS(OP1, h, r, "cvt", ".f16.f32", in.x);
    ROUNDINGS(OP1, h, r, "cvt", ".f16.s32", in.i[0] >> id % 24);
    SAME(OP1(h, l, "cvt.rn.f16.f64", in.y));
    SAME(OP1(r, h, "cvt.f32.f16", in.h[0]));
    SAME(OP1(l, h, "cvt.f64.f16", in.h[0]));
    SAME(OP1(r, h, "cvt.rni.s32.f16", in.h[0]));
    SAME(OP1(h, h, "cvt.rzi.u16.f16", in.h[0]));
    SAME(OP1(l, h, "cvt.rzi.s64.f16", in.h[0]));
    SAME(OP1(h, h, "cvt.rmi.f16.f16", in.h[0]));
}

KERNEL(half_library) {
    half a = __ushort_as_half(in.h[0]), b = __ushort_as_half(in.h[1]);
    half2 pair = __floats2half2_rn(in.t[0], in.t[1]);
#define ONE_STEP(value) NEAR(__half2float(value), 8192, 6e-8f)
    ONE_STEP(a / b);
    ONE_STEP(hexp(a));
    ONE_STEP(hlog(a));
    ONE_STEP(hsqrt(a));
    ONE_STEP(hsin(a));
    ONE_STEP(h2rcp(pair).y);
    ONE_STEP(__ushort_as_half(OP1(h, h, "ex2.approx.f16", in.h[0])));
    NEAR(__half2float(__ushort_as_half(OP1(h, h, "tanh.approx.f16", in.h[0]))), 0, 1e-3f);
    SAME(__hmax(a, b));
    SAME(__lowhigh2highlow(pair) * pair);
}

KERNEL(bfloat_library) {
    nv_bfloat16 a = __ushort_as_bfloat16(in.b[0]), b = __ushort_as_bfloat16(in.b[1]);
    SAME(__hadd_rn(a, b));
    SAME(__hmul_rn(a, b));
    SAME(__float2bfloat16(__uint_as_float(in.x)));
    SAME(__bfloat162float(a));
    SAME(flags(a < b, a == b, __hisnan(a)));
}

KERNEL(half_atomics) {
    atomicAdd((half*)scratch + id % 5, __int2half_rn(id % 8));
    atomicAdd((half2*)scratch + 4 + id % 3, __floats2half2_rn(id % 4, -.5f));
    SAME(atomicCAS((u16*)(scratch + 16) + id, u16(id % 2), u16(in.i[0])));
}
