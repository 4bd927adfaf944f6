enum Blend { BLEND_ADD, BLEND_MULTIPLY };

/// A colour, and how it is applied.
struct Paint {
    float3 color;  ///< Linear, from 0 to 1.
    Blend blend;
};

/// Scales the result.
__constant__ float exposure;

/// Tints an image, and counts its texels.
__global__ void __launch_bounds__(256) tint(
    Paint paint,
    cudaTextureObject_t input,  // The image to tint.
    cudaTextureObject_t spare,
    cudaSurfaceObject_t output,
    unsigned* texelCount)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const float texel = tex2D<float>(input, x, y);
    const float tinted = paint.blend == BLEND_ADD ? texel + paint.color.x : texel * paint.color.x;
    surf2Dwrite(tinted * exposure, output, x * sizeof(float), y, cudaBoundaryModeZero);
    atomicAdd(texelCount, 1);
}
