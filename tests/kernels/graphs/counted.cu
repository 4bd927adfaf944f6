// A count that is made on the device, and a launch that shows how much of it ran.

__global__ void halve(const int* whole, int* halved) { *halved = *whole / 2; }

// Has no bounds check, so every thread that runs leaves the size of its grid.
__global__ void mark(unsigned row, unsigned* marks) {
    marks[blockIdx.y * row + blockIdx.x * blockDim.x + threadIdx.x] += gridDim.x;
}
