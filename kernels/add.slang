import strip;

/// Adds two textures of halves, floats or `uchar4`, channel by channel. Bytes saturate as they are stored.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void add(uint2 thread : SV_DispatchThreadID, uniform Texture2D<float4> a, uniform Texture2D<float4> b,
         uniform RWTexture2D<float4> result) {
    fill(result, thread, (uint2 at) => a[at] + b[at]);
}

/// The same for `uchar` and `uchar2`, which shaders see as integers.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void add_uint(uint2 thread : SV_DispatchThreadID, uniform Texture2D<uint4> a, uniform Texture2D<uint4> b,
              uniform RWTexture2D<uint4> result) {
    fill(result, thread, (uint2 at) => min(a[at] + b[at], 255));
}
