// A table of addresses, as batched libraries take.

extern "C" __global__ void point(int n, const float* values, unsigned long long* table) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) table[i] = values[i] == 0 ? 0 : reinterpret_cast<unsigned long long>(values + i);
}

/// It is given the values too, which lets the simulator reach them.
extern "C" __global__ void follow(int n, const float* values, const unsigned long long* table, float* found) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) found[i] = table[i] ? *reinterpret_cast<const float*>(table[i]) : values[i];
}
