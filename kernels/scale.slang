import strip;

void by_centre<T : ITexelElement>(Texture2D<T> input, RWTexture2D<T> output, uint2 thread, float2 step) {
    uint2 size;
    input.GetDimensions(size.x, size.y);
    fill(output, thread, (uint2 at) => input[min(uint2((float2(at) + 0.5) * step), size - 1)]);
}

void by_corner<T : ITexelElement>(Texture2D<T> input, RWTexture2D<T> output, uint2 thread) {
    uint2 from, to;
    input.GetDimensions(from.x, from.y);
    output.GetDimensions(to.x, to.y);
    // In integers, since a float ratio picks the wrong texel at some sizes.
    fill(output, thread, (uint2 at) => input[at * from / to]);
}

/// Fills a texture of halves, floats or `uchar4` with the input's texel under the centre of each of its own.
///
/// One texel of the output spans `step` of the input's.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void scale(uint2 thread : SV_DispatchThreadID, uniform float2 step, uniform Texture2D<float4> input,
           uniform RWTexture2D<float4> output) {
    by_centre(input, output, thread, step);
}

/// The same for `uchar` and `uchar2`, which shaders see as integers.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void scale_uint(uint2 thread : SV_DispatchThreadID, uniform float2 step, uniform Texture2D<uint4> input,
                uniform RWTexture2D<uint4> output) {
    by_centre(input, output, thread, step);
}

/// Resizes a texture of halves, floats or `uchar4` to the size of `output`, with the texel under each corner.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void resize(uint2 thread : SV_DispatchThreadID, uniform Texture2D<float4> input, uniform RWTexture2D<float4> output) {
    by_corner(input, output, thread);
}

/// The same for `uchar` and `uchar2`.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void resize_uint(uint2 thread : SV_DispatchThreadID, uniform Texture2D<uint4> input,
                 uniform RWTexture2D<uint4> output) {
    by_corner(input, output, thread);
}
