#include "gain.h"

[SpecializationConstant] const bool isNegated = false;

/// Scales each texel.
[shader("compute")] [numthreads(8, 8, 1)]
void shade(uint2 id: SV_DispatchThreadID, uniform Gain gain, uniform float3x3 mix, uniform Sampler2D<float4> input,
           uniform RWTexture2D<float4> output, uniform RWStructuredBuffer<uint> count)
{
    let color = mul(mix, input.SampleLevel(float2(id), 0).rgb) * gain.factor + gain.offset;
    output[id] = float4(isNegated ? -color : color, STEPS);
    InterlockedAdd(count[0], 1);
}
