// glibc's declarations, with other names for the functions that CUDA has declared already.

#define rsqrt spg_host_rsqrt
#define sinpi spg_host_sinpi
#define cospi spg_host_cospi
// It would paste those names into macros that do not exist. It only marks functions for the host's vectoriser.
#undef __SIMD_DECL
#define __SIMD_DECL(function)

#include_next <bits/mathcalls.h>

#undef rsqrt
#undef sinpi
#undef cospi
