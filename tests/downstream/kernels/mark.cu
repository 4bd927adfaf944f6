// Only some instances write `second`, and those of another `T` have other parameters.
template <class T, bool BOTH>
__global__ void mark(T* first, T* second) {
    *first = *second + OFFSET;
    if (BOTH) *second = 0;
}

template __global__ void mark<int, false>(int*, int*);
template __global__ void mark<int, true>(int*, int*);
template __global__ void mark<float, false>(float*, float*);
template __global__ void mark<float, true>(float*, float*);

template <class T>
__global__ void measure(cudaSurfaceObject_t output) { surf1Dwrite(int(sizeof(T)), output, 0); }

template __global__ void measure<short>(cudaSurfaceObject_t);
template __global__ void measure<double>(cudaSurfaceObject_t);
