struct Params {
    bool is_on;
};

[[vk::binding(0, 1)]] ParameterBlock<Params> params;
[[vk::binding(1, 1)]] StructuredBuffer<float4x4> unused;
[[vk::binding(2, 1)]] StructuredBuffer<float4x4> poses;
[[vk::binding(3, 1)]] RWStructuredBuffer<float4> row;

[shader("compute")]
[numthreads(1, 1, 1)]
void last_row() {
    row[0] = params.is_on ? poses[1][3] : 0;
}
