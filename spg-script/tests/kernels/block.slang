struct Light {
    float power;
    int kind;
};

struct Params {
    float gain;
    float3 tint;
    bool flag;
    float2x2 turn;
    float weights[3];
    Light lights[2];
    uint last;
};

[[vk::binding(0, 1)]] ParameterBlock<Params> params;
[[vk::binding(1, 1)]] RWStructuredBuffer<float> result;

[shader("compute")]
[numthreads(1, 1, 1)]
void block() {
    const float all[] = {params.gain, params.tint.z, float(params.flag), params.turn[1][0], params.weights[1],
                         params.weights[2], params.lights[1].power, float(params.lights[1].kind), float(params.last)};
    for (int i = 0; i < 9; ++i) result[i] = all[i];
}
