// Each entry point uses some of the globals.
uniform float step;
RWBuffer<float4> typed_out;
Buffer<float4> typed_in;
RWStructuredBuffer<float4> floats;
ByteAddressBuffer bytes_in;
RWByteAddressBuffer bytes_out;
StructuredBuffer<float3> triples;
Texture2D<float4> picture;
SamplerState sampler;
RWTexture3D<int> cells;

[numthreads(1, 1, 1)]
void ramp(uint at : SV_DispatchThreadID) { typed_out[at] = at * step; }

[numthreads(1, 1, 1)]
void widen(uint at : SV_DispatchThreadID) { floats[at] = typed_in[at]; }

[numthreads(1, 1, 1)]
void accumulate() { bytes_out.Store(0, bytes_out.Load(0) + bytes_in.Load(4)); }

[numthreads(1, 1, 1)]
void pad() { floats[0] = float4(triples[1], 1); }

[numthreads(1, 1, 1)]
void blend() { floats[0] = picture.SampleLevel(sampler, float2(0.5, 0.5), 0); }

[numthreads(1, 1, 1)]
void volume(uint3 at : SV_DispatchThreadID) { cells[at] = int(at.x + 10 * at.y + 100 * at.z); }
