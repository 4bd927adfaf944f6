// The maths library. Where it builds on an approximate unit, the bound is the error that NVIDIA documents for the
// function, on each side.
#include "conformance.cuh"

#define X __uint_as_float(in.x)
#define A __uint_as_float(in.f[0])
#define B __uint_as_float(in.f[1])
#define Y __longlong_as_double(in.y)
#define C __longlong_as_double(in.d[0])
#define D __longlong_as_double(in.d[1])
#define ULPS(value, ulps) NEAR(value, 2 * ulps, 3e-45f)

KERNEL(trigonometry) {
    SAME(sinf(X));
    SAME(cosf(X));
    ULPS(tanf(X), 4);
    SAME(sinpif(X));
}

KERNEL(inverse_trigonometry) {
    ULPS(asinf(in.t[0]), 2);
    ULPS(acosf(in.t[0]), 2);
    ULPS(atanf(X), 2);
    ULPS(atan2f(A, B), 3);
}

KERNEL(exponentials) {
    ULPS(expf(X), 2);
    ULPS(exp10f(X), 2);
    ULPS(expm1f(X), 1);
    ULPS(powf(A, B), 4);
    ULPS(powf(X, in.t[0]), 4);
}

KERNEL(logarithms) {
    SAME(logf(X));
    SAME(log2f(X));
    SAME(log1pf(X));
    SAME(ilogbf(X));
}

KERNEL(hyperbolic) {
    ULPS(sinhf(X), 3);
    ULPS(tanhf(X), 2);
    ULPS(asinhf(X), 3);
}

KERNEL(special_functions) {
    ULPS(erff(X), 2);
    ULPS(erfinvf(in.t[0]), 2);
    ULPS(tgammaf(in.t[0] * 8), 5);
    ULPS(cbrtf(X), 1);
    ULPS(hypotf(A, B), 3);
}

KERNEL(whole_and_fraction) {
    int exponent;
    float whole;
    SAME(fmodf(A, B));
    SAME(remainderf(A, B));
    SAME(roundf(X));
    SAME(llrintf(X));
    SAME(frexpf(X, &exponent));
    SAME(exponent);
    SAME(modff(X, &whole));
    SAME(ldexpf(X, id - 128));
    SAME(nextafterf(A, B));
}

KERNEL(double_trigonometry) {
    SAME(sin(Y));
    SAME(cos(Y));
    ULPS(tan(Y), 2);
    ULPS(atan2(C, D), 2);
    ULPS(acos(in.t[0] / 3.), 2);
}

KERNEL(double_exponentials) {
    SAME(exp(Y));
    ULPS(log(Y), 1);
    ULPS(pow(C, D), 2);
    ULPS(tanh(Y), 1);
}

KERNEL(double_special_functions) {
    ULPS(erf(Y), 2);
    ULPS(cbrt(Y), 1);
    ULPS(rsqrt(Y), 1);
    SAME(fmod(C, D));
    SAME(round(Y));
}

KERNEL(fast_intrinsics) {
    NEAR(__expf(in.t[0]), 4, 0);
    NEAR(__logf(in.t[0]), 3, 4e-7f);
    NEAR(__powf(in.t[0], in.t[1]), 32, 0);
    NEAR(__fdividef(in.t[0], in.t[1]), 2, 0);
    SAME(__saturatef(X));
    SAME(__frsqrt_rn(X));
}

KERNEL(rarer_functions) {
    ULPS(erfcf(X), 4);
    ULPS(normcdff(in.t[0]), 5);
    ULPS(coshf(X), 2);
    ULPS(atanhf(in.t[0]), 3);
    ULPS(rhypotf(A, B), 2);
    ULPS(norm3df(A, B, X), 3);
    NEAR(lgammaf(X), 12, 1e-6f);
    NEAR(j0f(in.t[0] * 9), 18, 3e-6f);
    SAME(fdimf(A, B));
    ULPS(log10(Y), 1);
    ULPS(sinpi(Y), 2);
    ULPS(tgamma(in.t[0] * 4.), 10);
    SAME(remainder(C, D));
}
