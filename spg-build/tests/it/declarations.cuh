#pragma once

#if __CUDA_ARCH__
typedef float Real;
#else
typedef double Real;
#endif

__global__ void in_header(unsigned count) {}
