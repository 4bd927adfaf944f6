enum Mode { Add, Subtract = 4 }

struct Inner { float offset; StructuredBuffer<float> table; }
struct Outer { float gain; Mode mode; Texture2D<float> image; ParameterBlock<Inner> inner; ConstantBuffer<float2> pair; }
struct Pushed { float first; float3 rest; }

ParameterBlock<Outer> outer;
uniform float loose;
cbuffer Legacy { float one; int two; }
[[vk::push_constant]] ConstantBuffer<Pushed> pushed;
StructuredBuffer<int> neverRead;
[[vk::binding(5, 3)]] RWStructuredBuffer<float> numbers;

[shader("compute")]
[numthreads(1, 1, 1)]
void gather() {
    const float all[] = {
        outer.gain, float(outer.mode), outer.image[uint2(1, 0)], outer.inner.offset, outer.inner.table[1],
        outer.pair.y, loose, one, float(two), pushed.first, pushed.rest.z
    };
    for (int i = 0; i < 11; ++i) numbers[i] = all[i];
}
