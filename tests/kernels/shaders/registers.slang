// Written as for Direct3D, where each letter has numbers of its own.

cbuffer Settings : register(b0) { float gain; }
Texture2D<float> idle : register(t1);
Texture2D<float> image : register(t0);
ByteAddressBuffer bytes : register(t2);
SamplerState near : register(s0);
RWStructuredBuffer<float> results : register(u0);
RWStructuredBuffer<float> more[2] : register(u1);

[numthreads(1, 1, 1)]
void gather() {
    results[0] = gain * image.SampleLevel(near, 0.5, 0);
    more[1][0] = bytes.Load<float>(0) + bytes.Load(4);
}
