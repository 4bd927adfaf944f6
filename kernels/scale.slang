import strip;

void resample<T : ITexelElement>(Texture2D<T> input, RWTexture2D<T> output, uint2 thread) {
    uint2 from, to;
    input.GetDimensions(from.x, from.y);
    output.GetDimensions(to.x, to.y);
    // In integers, since a float ratio picks the wrong texel at some sizes.
    fill(output, thread, (uint2 at) => input[at * from / to]);
}

/// Resizes a texture of halves, floats or `uchar4` to the size of `output`, by nearest neighbour.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void scale(uint2 thread : SV_DispatchThreadID, uniform Texture2D<float4> input, uniform RWTexture2D<float4> output) {
    resample(input, output, thread);
}

/// The same for `uchar` and `uchar2`, which shaders see as integers.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void scale_uint(uint2 thread : SV_DispatchThreadID, uniform Texture2D<uint4> input, uniform RWTexture2D<uint4> output) {
    resample(input, output, thread);
}
