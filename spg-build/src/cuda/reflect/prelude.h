// Makes CUDA declarations plain C++, which any libclang reads whatever the toolkit's version. Bodies are skipped, so
// the device's built-in functions and variables need not exist.

#include <cuda_runtime.h>

// nvcc includes these unasked. The slow ones are read only for a file that does not parse without them.
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#ifdef SPG_ALL_HEADERS
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <new>
#endif

#undef __global__
#undef __constant__
#undef __launch_bounds__
#undef __maxnreg__
#undef __cluster_dims__
#undef __block_size__
#undef __noinline__
#undef __inline_hint__

#define __global__ __attribute__((annotate("spg_kernel")))
#define __constant__ __attribute__((annotate("spg_constant")))
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...)
#define __block_size__(...)
#define __noinline__
#define __inline_hint__

constexpr int warpSize = 32;
