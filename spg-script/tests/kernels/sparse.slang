struct Params {
    bool flag;
};

[[vk::binding(0, 1)]] ParameterBlock<Params> params;
[[vk::binding(1, 1)]] StructuredBuffer<int> unused;
[[vk::binding(2, 1)]] StructuredBuffer<int> used;
[[vk::binding(3, 1)]] RWStructuredBuffer<int> result;

[numthreads(1, 1, 1)]
void sparse() { result[0] = params.flag ? used[0] : -1; }
