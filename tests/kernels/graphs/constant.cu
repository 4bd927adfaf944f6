// A kernel whose result shows which value its file's constant had.

__constant__ float level;

__global__ void add_level(int length, float* total) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < length) total[i] += level;
}
