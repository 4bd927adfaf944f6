#include "conformance.cuh"

KERNEL(float_add) { ROUNDINGS(OP2, r, r, "add", ".f32", in.f); SAME(OP2(r, r, "sub.rm.f32", in.f)); }
KERNEL(float_multiply) { ROUNDINGS(OP2, r, r, "mul", ".f32", in.f); }
KERNEL(float_fma) { ROUNDINGS(OP3, r, r, "fma", ".f32", in.f); }
KERNEL(float_divide) { ROUNDINGS(OP2, r, r, "div", ".f32", in.f); }
KERNEL(float_roots) { ROUNDINGS(OP1, r, r, "sqrt", ".f32", in.x); ROUNDINGS(OP1, r, r, "rcp", ".f32", in.x); }
KERNEL(double_add) { ROUNDINGS(OP2, l, l, "add", ".f64", in.d); SAME(OP2(l, l, "sub.rn.f64", in.d)); }
KERNEL(double_multiply) { ROUNDINGS(OP2, l, l, "mul", ".f64", in.d); }
KERNEL(double_fma) { ROUNDINGS(OP3, l, l, "fma", ".f64", in.d); }
KERNEL(double_divide) { ROUNDINGS(OP2, l, l, "div", ".f64", in.d); }
KERNEL(double_roots) { ROUNDINGS(OP1, l, l, "sqrt", ".f64", in.y); ROUNDINGS(OP1, l, l, "rcp", ".f64", in.y); }

KERNEL(flush_and_saturate) {
    SAME(OP2(r, r, "add.rn.ftz.f32", in.f));
    SAME(OP2(r, r, "mul.rn.ftz.f32", in.f));
    SAME(OP2(r, r, "mul.rp.ftz.f32", in.f));
    SAME(OP3(r, r, "fma.rn.ftz.f32", in.f));
    SAME(OP2(r, r, "div.rn.ftz.f32", in.f));
    SAME(OP1(r, r, "sqrt.rn.ftz.f32", in.x));
    SAME(OP2(r, r, "add.rn.sat.f32", in.f));
    SAME(OP3(r, r, "fma.rz.ftz.sat.f32", in.f));
    SAME(OP1(r, r, "cvt.sat.f32.f32", in.x));
    SAME(OP1(r, r, "cvt.ftz.f32.f32", in.x));
}

KERNEL(signs_and_extremes) {
    SAME(OP1(r, r, "neg.f32", in.x));
    SAME(OP1(r, r, "abs.f32", in.x));
    SAME(OP1(r, r, "abs.ftz.f32", in.x));
    SAME(OP1(l, l, "neg.f64", in.y));
    SAME(OP1(l, l, "abs.f64", in.y));
    SAME(OP2(r, r, "copysign.f32", in.f));
    SAME(OP2(l, l, "copysign.f64", in.d));
    SAME(OP2(r, r, "min.f32", in.f));
    SAME(OP2(r, r, "max.f32", in.f));
    SAME(OP2(r, r, "max.ftz.f32", in.f));
    SAME(OP2(l, l, "min.f64", in.d));
    SAME(OP2(l, l, "max.f64", in.d));
}

KERNEL(compare_floats) {
    SAME(FLOAT_TESTS(r, ".f32", in.f));
    SAME(FLOAT_TESTS(r, ".ftz.f32", in.f));
    SAME(FLOAT_TESTS(l, ".f64", in.d));
    SAME(OP2(r, r, "set.gtu.f32.f32", in.f));
    SAME(OP3(r, r, "slct.b32.f32", in.f));
#define IS(kind) PTX(r, "{.reg .pred p; testp." kind ".f32 p, %1; selp.u32 %0, 1, 0, p;}", "r"(in.x))
    SAME(flags(IS("finite"), IS("infinite"), IS("number"), IS("notanumber"), IS("normal"), IS("subnormal")));
}

#define WHOLE(d, s, types, v)               \
    SAME(OP1(d, s, "cvt.rni" types, v)); \
    SAME(OP1(d, s, "cvt.rzi" types, v)); \
    SAME(OP1(d, s, "cvt.rmi" types, v)); \
    SAME(OP1(d, s, "cvt.rpi" types, v))

KERNEL(float_to_integer) {
    WHOLE(r, r, ".s32.f32", in.x);
    WHOLE(r, r, ".u32.f32", in.x);
    SAME(OP1(r, r, "cvt.rpi.ftz.s32.f32", in.x));
    SAME(OP1(r, r, "cvt.rni.u8.f32", in.x));
    SAME(OP1(r, r, "cvt.rzi.s8.f32", in.x));
    SAME(OP1(h, r, "cvt.rzi.s16.f32", in.x));
    SAME(OP1(h, r, "cvt.rzi.u16.f32", in.x));
    SAME(OP1(l, r, "cvt.rzi.s64.f32", in.x));
    SAME(OP1(l, r, "cvt.rni.u64.f32", in.x));
}

KERNEL(double_to_integer) {
    WHOLE(r, l, ".s32.f64", in.y);
    SAME(OP1(r, l, "cvt.rzi.u32.f64", in.y));
    SAME(OP1(h, l, "cvt.rzi.s16.f64", in.y));
    SAME(OP1(h, l, "cvt.rzi.u16.f64", in.y));
    SAME(OP1(r, l, "cvt.rzi.u8.f64", in.y));
    SAME(OP1(r, l, "cvt.rzi.s8.f64", in.y));
    SAME(OP1(l, l, "cvt.rzi.s64.f64", in.y));
    SAME(OP1(l, l, "cvt.rpi.u64.f64", in.y));
}

KERNEL(integer_to_float) {
    ROUNDINGS(OP1, r, r, "cvt", ".f32.s32", in.i[0]);
    ROUNDINGS(OP1, r, l, "cvt", ".f32.u64", in.l[0]);
    ROUNDINGS(OP1, l, l, "cvt", ".f64.s64", in.l[0]);
    SAME(OP1(r, r, "cvt.rn.f32.u32", in.i[0]));
    SAME(OP1(r, h, "cvt.rn.f32.s16", in.i[0]));
    SAME(OP1(r, h, "cvt.rn.f32.u8", in.i[0]));
    SAME(OP1(l, r, "cvt.rn.f64.s32", in.i[0]));
}

KERNEL(float_to_float) {
    ROUNDINGS(OP1, r, l, "cvt", ".f32.f64", in.y);
    SAME(OP1(r, l, "cvt.rn.ftz.f32.f64", in.y));
    SAME(OP1(l, r, "cvt.f64.f32", in.x));
    SAME(OP1(l, r, "cvt.ftz.f64.f32", in.x));
    WHOLE(r, r, ".f32.f32", in.x);
    WHOLE(l, l, ".f64.f64", in.y);
}

// With no rounding modifier, ptxas chooses whether to fuse. Each line has a product of its own.
KERNEL(contraction) {
#define FUSE(text) SAME(PTX(r, "{.reg .f32 p, q; " text ";}", \
                            "f"(in.t[0] + __LINE__ % 3), "f"(in.t[1] + __LINE__ / 64.f), "f"(in.t[2])))
    FUSE("mul.f32 p, %1, %2; add.f32 %0, p, %3");
    FUSE("mul.f32 p, %1, %2; sub.f32 %0, %3, p");
    FUSE("mul.f32 p, %1, %2; sub.f32 %0, p, %3");
    FUSE("mul.rn.f32 p, %1, %2; add.f32 %0, p, %3");
    FUSE("mul.f32 p, %1, %2; add.rn.f32 %0, p, %3");
    FUSE("mul.f32 p, %1, %2; mul.f32 q, %3, %2; add.f32 %0, p, q");
    FUSE("mul.f32 p, %1, %2; mul.f32 q, %3, %2; sub.f32 %0, p, q");
    FUSE("mul.f32 q, %3, %2; mul.f32 p, %1, %2; sub.f32 %0, p, q");
    FUSE("mul.f32 p, %1, %2; add.f32 q, p, %3; div.rn.f32 %0, q, p");
    FUSE("mul.f32 p, %1, %2; add.f32 q, p, %3; sub.f32 %0, q, p");
    FUSE("mul.f32 p, %1, %2; neg.f32 q, p; add.f32 %0, q, %3");
    FUSE("mul.f32 p, %1, %2; mov.f32 q, p; add.f32 %0, q, %3");
    FUSE("mul.ftz.f32 p, %1, %2; add.ftz.f32 %0, p, %3");
    SAME(PTX(l, "{.reg .f64 p; mul.f64 p, %1, %2; sub.f64 %0, p, %3;}",
             "d"(in.t[0] / 3.), "d"(in.t[1] / 7.), "d"(in.t[2] / 9.)));
}

KERNEL(contraction_across_branches) {
    float product = in.t[0] * in.t[1], sum = in.t[2];
    if (id % 3) {
        scratch[id] = 1;
        sum += product;
    }
    SAME(sum);
    float invariant = (in.t[0] + 1) * in.t[1];
#pragma unroll 1
    for (int i = 0; i < id % 4; ++i) sum = sum / 3 + invariant;
    SAME(sum);
    float shared = (in.t[0] + 2) * in.t[1];
    SAME(shared + in.t[2]);
    SAME(shared - in.t[0]);
    SAME(in.t[1] - shared);
    SAME(shared - 3);
    SAME(shared - 5);
}

KERNEL(ordinary_expressions) {
    float a = in.t[0], b = in.t[1], c = in.t[2];
    SAME(0.299f * a + 0.587f * b + 0.114f * c);
    SAME((a + 1) * (b + 2) - (c + 3) * (a + 4));
    SAME(a + (b - a) * c);
    SAME(1.f - (a + 5) * (b + 6));
    SAME(sqrtf(a * a + b * b) / (c * c + 1));
    SAME((unsigned char)fminf(fmaxf(a * 255.f + .5f, 0.f), 255.f));
}

// The bounds are those of the PTX manual.
KERNEL(approximate_units) {
#define UNIT(op, bits, ulps, absolute) NEAR(__uint_as_float(OP1(r, r, op ".f32", bits)), ulps, absolute)
    UNIT("rcp.approx", in.x, 1, 1.5e-45f);
    UNIT("rcp.approx.ftz", in.x, 1, 0);
    UNIT("sqrt.approx", in.x, 1, 0);
    UNIT("rsqrt.approx", in.x, 2, 0);
    UNIT("rsqrt.approx.ftz", in.x, 2, 0);
    UNIT("ex2.approx", in.x, 2, 1.5e-45f);
    UNIT("ex2.approx.ftz", in.x, 2, 0);
    UNIT("lg2.approx", in.x, 2, 0x1p-22f);
    UNIT("lg2.approx.ftz", in.x, 2, 0x1p-22f);
    UNIT("tanh.approx", in.x, 4096, 0);
    UNIT("sin.approx", __float_as_uint(in.t[0]), 0, 6.7e-7f);
    UNIT("cos.approx", __float_as_uint(in.t[0]), 0, 6.7e-7f);
    NEAR(__uint_as_float(OP2(r, r, "div.approx.f32", in.f)), 2, 1.5e-45f);
    NEAR(__uint_as_float(OP2(r, r, "div.approx.ftz.f32", in.f)), 2, 0);
    NEAR(__uint_as_float(OP2(r, r, "div.full.f32", in.f)), 2, 1.5e-45f);
    NEAR(__longlong_as_double(OP1(l, l, "rcp.approx.ftz.f64", in.y)), 0x1p32f, 0);
    NEAR(__longlong_as_double(OP1(l, l, "rsqrt.approx.ftz.f64", in.y)), 0x1p32f, 0);
    NEAR(__longlong_as_double(OP1(l, l, "rsqrt.approx.f64", in.y)), 2, 0);
}
