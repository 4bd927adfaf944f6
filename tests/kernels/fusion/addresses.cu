// Kernels that look at addresses: a table of them, as batched libraries take, and an input that may be null.

extern "C" __global__ void point(int n, const float* values, unsigned long long* table) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) table[i] = values[i] == 0 ? 0 : reinterpret_cast<unsigned long long>(values + i);
}

/// It is given the values too, which lets the simulator reach them.
extern "C" __global__ void follow(int n, const float* values, const unsigned long long* table, float* found) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) found[i] = table[i] ? *reinterpret_cast<const float*>(table[i]) : values[i];
}

/// Only the data tells that `spare` is not read.
extern "C" __global__ void fill_holes(int n, const float* values, const float* spare, float* filled) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) filled[i] = values[i] == 0 ? 2 * spare[i] : values[i];
}
