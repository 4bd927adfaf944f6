// Each way in which a kernel can meet a fresh buffer. Every thread is a block.

__global__ void set(unsigned value, unsigned* values) { values[blockIdx.x] = value; }

__global__ void count(unsigned* values) { atomicAdd(&values[blockIdx.x], 1); }

__global__ void add(const unsigned* input, unsigned* values) { values[blockIdx.x] += input[blockIdx.x] + 1; }
