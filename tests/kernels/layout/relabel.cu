#include "../layout/shared.cuh"

__global__ void relabel(Point* points, Shape shape) { points[threadIdx.x].label += unsigned(shape); }
