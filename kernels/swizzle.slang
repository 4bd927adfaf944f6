import strip;

vector<T, 4> rearrange<T : __BuiltinArithmeticType>(vector<T, 4> texel, uint4 sources, T one) {
    const vector<T, 4> constants = select(sources == 4, vector<T, 4>(T(0)), vector<T, 4>(one));
    const vector<T, 4> channels = select(sources < 2, select(sources == 0, texel.xxxx, texel.yyyy),
                                         select(sources == 2, texel.zzzz, texel.wwww));
    return select(sources < 4, channels, constants);
}

/// Rearranges the channels of a texture of halves, floats or `uchar4`.
///
/// Each of `sources` says what one channel gets: 0 to 3 for the input's x to w, 4 for zero, and 5 for one.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void swizzle(uint2 thread : SV_DispatchThreadID, uniform uint4 sources, uniform Texture2D<float4> input,
             uniform RWTexture2D<float4> output) {
    fill(output, thread, (uint2 at) => rearrange(input[at], sources, 1.0));
}

/// The same for `uchar` and `uchar2`, which shaders see as integers.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void swizzle_uint(uint2 thread : SV_DispatchThreadID, uniform uint4 sources, uniform Texture2D<uint4> input,
                  uniform RWTexture2D<uint4> output) {
    fill(output, thread, (uint2 at) => rearrange(input[at], sources, 255u));
}
