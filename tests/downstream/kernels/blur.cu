enum class Edge { Zero, Wrap };

template <int RADIUS, Edge EDGE>
__global__ void blur(int count, const float* input, float* output) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    output[i] = 0;
    for (int at = i - RADIUS; at <= i + RADIUS; at++)
        if (EDGE == Edge::Wrap || (at >= 0 && at < count)) output[i] += input[(at + count) % count];
}

template __global__ void blur<1, Edge::Zero>(int, const float*, float*);
template __global__ void blur<2, Edge::Zero>(int, const float*, float*);
template __global__ void blur<1, Edge::Wrap>(int, const float*, float*);
