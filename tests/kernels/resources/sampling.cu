// Samples every rank at each point. The layered ones take the point's last axis as the layer.
extern "C" __global__ void probe(unsigned count, const float4* points, float* seen, cudaTextureObject_t from1,
                                 cudaTextureObject_t from2, cudaTextureObject_t from3,
                                 cudaTextureObject_t from_layered1, cudaTextureObject_t from_layered2) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const float4 at = points[i];
    seen[i] = tex1D<float>(from1, at.x);
    seen[count + i] = tex2D<float>(from2, at.x, at.y);
    seen[2 * count + i] = tex3D<float>(from3, at.x, at.y, at.z);
    seen[3 * count + i] = tex1DLayered<float>(from_layered1, at.x, int(at.w));
    seen[4 * count + i] = tex2DLayered<float>(from_layered2, at.x, at.y, int(at.w));
}
