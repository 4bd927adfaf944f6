// Reverses the elements in each row of a buffer whose rows are `pitch` bytes apart.
extern "C" __global__ void reverse_rows(unsigned size, unsigned width, unsigned pitch, const unsigned char* from,
                                        unsigned char* to) {
    const unsigned x = threadIdx.x, row = blockIdx.x * pitch;
    for (unsigned byte = 0; byte < size; ++byte) to[row + (width - 1 - x) * size + byte] = from[row + x * size + byte];
}
