// Instructions that came after sm_75.
#include <cuda_bf16.h>
#include <cuda_pipeline.h>

#include "conformance.cuh"

KERNEL(bfloat_arithmetic) {
    SAME(OP2(h, h, "add.rn.bf16", in.b));
    SAME(OP2(r, r, "sub.rn.bf16x2", in.b));
    SAME(OP2(r, r, "mul.rn.bf16x2", in.b));
    SAME(OP3(r, r, "fma.rn.bf16x2", in.b));
    SAME(OP3(h, h, "fma.rn.relu.bf16", in.b));
    SAME(OP2(r, r, "min.bf16x2", in.b));
    SAME(OP1(r, r, "neg.bf16x2", in.b[0]));
    SAME(FLOAT_TESTS(h, ".bf16", in.b));
    SAME(OP2(r, r, "set.lt.bf16x2.bf16x2", in.b));
}

KERNEL(newer_conversions) {
    u32 pair[] = {in.x, in.f[0]};
    ROUNDINGS(OP1, h, r, "cvt", ".bf16.f32", in.x);
    SAME(OP1(r, h, "cvt.f32.bf16", in.b[0]));
    SAME(OP1(h, h, "cvt.rn.f16.bf16", in.b[0]));
    SAME(OP1(h, l, "cvt.rn.bf16.f64", in.y));
    SAME(OP1(r, h, "cvt.rzi.s32.bf16", in.b[0]));
    SAME(OP1(h, r, "cvt.rn.bf16.s32", in.i[0]));
    SAME(OP2(r, r, "cvt.rn.f16x2.f32", pair));
    SAME(OP2(r, r, "cvt.rz.relu.bf16x2.f32", pair));
    SAME(OP1(h, r, "cvt.rn.satfinite.f16.f32", in.x));
}

KERNEL(newer_extremes) {
    SAME(OP2(r, r, "min.NaN.f32", in.f));
    SAME(OP2(r, r, "max.xorsign.abs.f32", in.f));
    SAME(OP2(r, r, "max.f16x2", in.h));
    SAME(OP2(h, h, "min.NaN.f16", in.h));
    SAME(OP3(r, r, "fma.rn.relu.f16x2", in.h));
    SAME(__vimax3_s16x2_relu(in.i[0], in.i[1], in.i[2]));
    SAME(__viaddmin_u16x2(in.i[0], in.i[1], in.i[2]));
    SAME(__vimin_s32_relu(in.i[0], in.i[1]));
}

KERNEL(warp_reductions) {
    u32 mask = id % 32 < 12 ? 0xfff : ~0xfff;
    SAME(__reduce_add_sync(FULL, in.i[0]));
    SAME(__reduce_min_sync(mask, int(in.i[0])));
    SAME(__reduce_max_sync(mask, in.i[0]));
    SAME(__reduce_and_sync(mask, in.i[0] | in.i[1]));
    SAME(__reduce_or_sync(mask, in.i[0] & 1 << id % 32));
    SAME(__reduce_xor_sync(FULL, in.i[0]));
}

KERNEL(asynchronous_copies) {
    __shared__ uint4 staged[128];
    __pipeline_memcpy_async(&staged[threadIdx.x], in.i + 2, 4);
    __pipeline_memcpy_async(&staged[threadIdx.x].z, in.l, 8, 3);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    uint4 other = staged[127 - threadIdx.x];
    SAME(make_uint3(other.x, other.z, other.w));
}

KERNEL(newer_atomics) {
    atomicAdd((nv_bfloat16*)scratch + id % 8, __float2bfloat16(id % 3));
    atomicAdd((nv_bfloat162*)scratch + 8 + id % 8, __floats2bfloat162_rn(1, -2));
    atomicAdd((float4*)scratch + 8 + id % 2, make_float4(1, id, -.5f, 0));
    SAME(id);
}

KERNEL(election) {
    SAME(PTX(r, "{.reg .pred p; elect.sync %0|p, %1; @p add.u32 %0, %0, 100;}", "r"(FULL)));
}
