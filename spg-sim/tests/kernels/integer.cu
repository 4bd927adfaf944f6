#include "conformance.cuh"

#define SIGNS(OP, d, s, op, bits, v)     \
    SAME(OP(d, s, op ".u" #bits, v)); \
    SAME(OP(d, s, op ".s" #bits, v))
#define WIDTHS(OP, op)             \
    SIGNS(OP, h, h, op, 16, in.i); \
    SIGNS(OP, r, r, op, 32, in.i); \
    SIGNS(OP, l, l, op, 64, in.l)

KERNEL(add_and_subtract) {
    SAME(OP2(h, h, "add.s16", in.i));
    SAME(OP2(r, r, "sub.s32", in.i));
    SAME(OP2(l, l, "add.s64", in.l));
    SAME(OP2(l, l, "sub.s64", in.l));
    SAME(OP2(r, r, "add.sat.s32", in.i));
    SAME(OP2(r, r, "sub.sat.s32", in.i));
}

KERNEL(multiply) {
    SAME(OP2(h, h, "mul.lo.s16", in.i));
    SAME(OP2(r, r, "mul.lo.s32", in.i));
    SAME(OP2(l, l, "mul.lo.s64", in.l));
    WIDTHS(OP2, "mul.hi");
    SIGNS(OP2, r, h, "mul.wide", 16, in.i);
    SIGNS(OP2, l, r, "mul.wide", 32, in.i);
}

KERNEL(multiply_add) {
    SAME(OP3(r, r, "mad.lo.s32", in.i));
    SAME(OP3(l, l, "mad.lo.s64", in.l));
    SIGNS(OP3, r, r, "mad.hi", 32, in.i);
    SAME(OP3(r, r, "mad.hi.sat.s32", in.i));
    SAME(PTX(l, "mad.wide.s32 %0, %1, %2, %3;", "r"(in.i[0]), "r"(in.i[1]), "l"(in.l[2])));
}

KERNEL(multiply_24_bits) {
    SIGNS(OP2, r, r, "mul24.lo", 32, in.i);
    SIGNS(OP2, r, r, "mul24.hi", 32, in.i);
    SIGNS(OP3, r, r, "mad24.lo", 32, in.i);
    SAME(OP3(r, r, "mad24.hi.sat.s32", in.i));
}

KERNEL(divide) { WIDTHS(OP2, "div"); }
KERNEL(remainders) { WIDTHS(OP2, "rem"); }

KERNEL(extremes) {
    WIDTHS(OP2, "min");
    SIGNS(OP2, r, r, "max", 32, in.i);
    SAME(OP1(h, h, "abs.s16", in.i[0]));
    SAME(OP1(r, r, "abs.s32", in.i[0]));
    SAME(OP1(l, l, "abs.s64", in.l[0]));
    SAME(OP1(l, l, "neg.s64", in.l[0]));
    SIGNS(OP3, r, r, "sad", 32, in.i);
}

KERNEL(carries) {
    unsigned __int128 a = (unsigned __int128)in.l[0] << 64 | in.l[1], b = (unsigned __int128)in.l[2] << 64 | in.l[0];
    SAME(a + b);
    SAME(a - b);
    SAME(a * b);
    SAME(u64(a / (b >> 40 | 1)));
#define CHAIN(first, second) \
    SAME(PTX(r, "{.reg .u32 t; " first "; " second "; addc.u32 %0, t, 0;}", "r"(in.i[0]), "r"(in.i[1]), "r"(in.i[2])))
    CHAIN("add.cc.u32 t, %1, %2", "addc.cc.u32 t, t, %3");
    CHAIN("mad.lo.cc.u32 t, %1, %2, %3", "madc.hi.cc.u32 t, %1, %2, t");
    CHAIN("sub.cc.u32 t, %1, %2", "subc.cc.u32 t, t, %3");
}

KERNEL(shifts) {
    for (u32 amount : {in.i[1], in.i[2] % 70}) {
        SAME(PTX(h, "shl.b16 %0, %1, %2;", "h"(u16(in.i[0])), "r"(amount)));
        SAME(PTX(h, "shr.s16 %0, %1, %2;", "h"(u16(in.i[0])), "r"(amount)));
        SAME(PTX(h, "shr.u16 %0, %1, %2;", "h"(u16(in.i[0])), "r"(amount)));
        SAME(PTX(r, "shl.b32 %0, %1, %2;", "r"(in.i[0]), "r"(amount)));
        SAME(PTX(r, "shr.s32 %0, %1, %2;", "r"(in.i[0]), "r"(amount)));
        SAME(PTX(r, "shr.u32 %0, %1, %2;", "r"(in.i[0]), "r"(amount)));
        SAME(PTX(l, "shl.b64 %0, %1, %2;", "l"(in.l[0]), "r"(amount)));
        SAME(PTX(l, "shr.s64 %0, %1, %2;", "l"(in.l[0]), "r"(amount)));
        SAME(PTX(l, "shr.u64 %0, %1, %2;", "l"(in.l[0]), "r"(amount)));
    }
}

KERNEL(funnel_shifts) {
    u32 amount = id % 40;
    SAME(__funnelshift_l(in.i[0], in.i[1], amount));
    SAME(__funnelshift_lc(in.i[0], in.i[1], amount));
    SAME(__funnelshift_r(in.i[0], in.i[1], amount));
    SAME(__funnelshift_rc(in.i[0], in.i[1], amount));
}

KERNEL(logic) {
    SAME((in.l[0] & in.l[1]) ^ (~in.l[2] | 5));
    SAME(OP1(r, r, "cnot.b32", in.i[0]));
    SAME(PTX(r, "lop3.b32 %0, %1, %2, %3, 0x6a;", "r"(in.i[0]), "r"(in.i[1]), "r"(in.i[2])));
    SAME(OP3(r, r, "slct.b32.s32", in.i));
}

KERNEL(bit_counts) {
    SAME(flags<8>(__popc(in.i[0]), __popcll(in.l[0]), __clz(in.i[0]), __clzll(in.l[0])));
    SAME(flags<8>(__ffs(in.i[0]), __ffsll(in.l[0])));
    SAME(__brev(in.i[0]));
    SAME(__brevll(in.l[0]));
    SIGNS(OP1, r, r, "bfind", 32, in.i[0]);
    SIGNS(OP1, r, l, "bfind.shiftamt", 64, in.l[0]);
    SAME(__fns(in.i[0], id % 32, id % 7 - 3));
}

KERNEL(bit_fields) {
    u32 start = id % 37 * 2, length = in.i[2] % 41;
    u32 field[] = {in.i[0], start, length};
    SIGNS(OP3, r, r, "bfe", 32, field);
    SAME(PTX(l, "bfe.s64 %0, %1, %2, %3;", "l"(in.l[0]), "r"(start), "r"(length)));
    SAME(PTX(r, "bfi.b32 %0, %1, %2, %3, %4;", "r"(in.i[0]), "r"(in.i[1]), "r"(start), "r"(length)));
    SAME(PTX(l, "bfi.b64 %0, %1, %2, %3, %4;", "l"(in.l[0]), "l"(in.l[1]), "r"(start), "r"(length)));
    SAME(OP2(r, r, "bmsk.clamp.b32", (field + 1)));
    SAME(OP2(r, r, "bmsk.wrap.b32", (field + 1)));
    SIGNS(OP2, r, r, "szext.clamp", 32, field);
    SIGNS(OP2, r, r, "szext.wrap", 32, field);
}

KERNEL(permute_bytes) {
    SAME(OP3(r, r, "prmt.b32", in.i));
    SAME(OP3(r, r, "prmt.b32.f4e", in.i));
    SAME(OP3(r, r, "prmt.b32.b4e", in.i));
    SAME(OP3(r, r, "prmt.b32.rc8", in.i));
    SAME(OP3(r, r, "prmt.b32.ecl", in.i));
    SAME(OP3(r, r, "prmt.b32.ecr", in.i));
    SAME(OP3(r, r, "prmt.b32.rc16", in.i));
}

KERNEL(dot_products) {
    SAME(OP3(r, r, "dp4a.u32.u32", in.i));
    SAME(OP3(r, r, "dp4a.s32.u32", in.i));
    SAME(OP3(r, r, "dp2a.lo.s32.s32", in.i));
    SAME(OP3(r, r, "dp2a.hi.u32.s32", in.i));
}

KERNEL(compare_integers) {
#define TESTS(s, type, v)                                                                     \
    flags(TEST2(s, "setp.eq" type, v), TEST2(s, "setp.ne" type, v), TEST2(s, "setp.lt" type, v), \
          TEST2(s, "setp.le" type, v), TEST2(s, "setp.gt" type, v), TEST2(s, "setp.ge" type, v))
    SAME(flags<6>(TESTS(h, ".s16", in.i), TESTS(h, ".u16", in.i), TESTS(r, ".s32", in.i), TESTS(r, ".u32", in.i)));
    SAME(flags<6>(TESTS(l, ".s64", in.l), TESTS(l, ".u64", in.l), TEST2(r, "setp.hs.u32", in.i)));
    SAME(OP2(r, r, "set.lt.u32.s32", in.i));
    SAME(OP2(r, r, "set.lt.f32.u32", in.i));
    SAME(PTX(r, "{.reg .pred p, q, c; setp.eq.u32 c, %3, 0; setp.lt.xor.s32 p|q, %1, %2, !c; selp.u32 %0, 1, 0, p;"
                "@q add.u32 %0, %0, 2; @!c add.u32 %0, %0, 4;}", "r"(in.i[0]), "r"(in.i[1]), "r"(id & 1)));
}

KERNEL(convert_integers) {
    SAME(OP1(r, r, "cvt.s32.s8", in.i[0]));
    SAME(OP1(r, r, "cvt.s8.u32", in.i[0]));
    SAME(OP1(l, r, "cvt.u64.s16", in.i[0]));
    SAME(OP1(l, r, "cvt.s64.u32", in.i[0]));
    SAME(OP1(r, r, "cvt.sat.u8.s32", in.i[0]));
    SAME(OP1(h, r, "cvt.sat.s16.u32", in.i[0]));
    SAME(OP1(r, l, "cvt.sat.s32.s64", in.l[0]));
    SAME(OP2(r, r, "cvt.pack.sat.s16.s32", in.i));
    SAME(OP3(r, r, "cvt.pack.sat.u8.s32.b32", in.i));
}

#define BOTH(name) SAME(__##name##2(in.i[0], in.i[1])); SAME(__##name##4(in.i[0], in.i[1]))

KERNEL(simd_arithmetic) {
    BOTH(vadd); BOTH(vaddss); BOTH(vaddus); BOTH(vsubss); BOTH(vsubus); BOTH(vavgs); BOTH(vavgu); BOTH(vhaddu);
    SAME(__vabsss4(in.i[0]) ^ __vneg2(in.i[1]));
}

KERNEL(simd_comparisons) {
    BOTH(vabsdiffs); BOTH(vabsdiffu); BOTH(vsads); BOTH(vsadu); BOTH(vmaxs); BOTH(vminu); BOTH(vcmpgts); BOTH(vsetleu);
}

KERNEL(video) {
#define VIDEO(text) SAME(PTX(r, text ";", "r"(in.i[0]), "r"(in.i[1]), "r"(in.i[2])))
    VIDEO("vadd.s32.u32.s32.sat %0, %1.b1, %2.h1");
    VIDEO("vsub.u32.u32.u32.sat %0, %1, %2");
    VIDEO("vabsdiff.s32.s32.s32.add %0, %1.h0, %2.b3, %3");
    VIDEO("vmin.s32.s32.s32.max %0, %1, %2, %3");
    VIDEO("vshl.u32.u32.u32.clamp.add %0, %1, %2, %3");
    VIDEO("vshr.u32.u32.u32.wrap.add %0, %1, %2, %3");
    VIDEO("vset.s32.u32.lt %0, %1, %2");
    VIDEO("vadd4.s32.s32.u32.sat %0, %1, %2, %3");
    VIDEO("vavrg2.s32.s32.s32 %0, %1, %2, %3");
    VIDEO("vmax4.u32.u32.u32 %0.b20, %1.b0123, %2.b4411, %3");
    VIDEO("vset2.s32.s32.ge.add %0, %1, %2, %3");
}
