// Shaders with the parameters of `common.cuh`.

[shader("compute")]
[numthreads(8, 4, 1)]
void tint(uint2 at: SV_DispatchThreadID, uniform float k, uniform Texture2D<float4> bytes,
          uniform RWTexture2D<float4> bytes_out) {
    bytes_out[at] = bytes[at].bgra * k + 0.1;
}

[shader("compute")]
[numthreads(16, 16, 1)]
void blend(uint2 at: SV_DispatchThreadID, uniform float k, uniform Texture2D<float4> floats,
           uniform Texture2D<float4> bytes, uniform RWTexture2D<float4> halves_out) {
    halves_out[at] = lerp(floats[at], bytes[at], k);
}

[shader("compute")]
[numthreads(64, 1, 1)]
void flat_square(uint i: SV_DispatchThreadID, uniform int w, uniform int h, uniform StructuredBuffer<float> gray,
                 uniform RWStructuredBuffer<float> gray_out) {
    if (i < w * h) gray_out[i] = gray[i] * gray[i] - 0.5;
}
