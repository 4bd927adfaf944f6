import bytes;
import strip;

float4 product(float4 p, float4 q, bool holds_bytes) {
    return holds_bytes ? from_bytes(to_bytes(p) * to_bytes(q) / 255) : p * q;
}

/// Multiplies two textures of halves, floats or `uchar4`, channel by channel. Bytes give `a * b / 255`, rounded down.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void multiply(uint2 thread : SV_DispatchThreadID, uniform bool holds_bytes, uniform Texture2D<float4> a,
              uniform Texture2D<float4> b, uniform RWTexture2D<float4> result) {
    fill(result, thread, (uint2 at) => product(a[at], b[at], holds_bytes));
}

/// The same for `uchar` and `uchar2`, which shaders see as integers.
[shader("compute")]
[numthreads(TILE, TILE, 1)]
void multiply_uint(uint2 thread : SV_DispatchThreadID, uniform Texture2D<uint4> a, uniform Texture2D<uint4> b,
                   uniform RWTexture2D<uint4> result) {
    fill(result, thread, (uint2 at) => a[at] * b[at] / 255);
}
