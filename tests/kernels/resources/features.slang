struct Table
{
    float4 rows[24];
};

// Its uniforms are more than any device's push constants hold.
[shader("compute")]
[numthreads(24, 1, 1)]
void wideUniforms(uint i: SV_DispatchThreadID, uniform Table table, uniform RWStructuredBuffer<float4> rows)
{
    rows[i] = table.rows[i];
}

[shader("compute")]
[numthreads(4, 1, 1)]
void arithmetic(uint i: SV_DispatchThreadID, uniform half small, uniform double precise, uniform uint8_t byte,
                uniform RWStructuredBuffer<double> results, uniform RWStructuredBuffer<Atomic<uint64_t>> total,
                uniform RWStructuredBuffer<Atomic<float>> sum)
{
    const double answers[4] = { double(small * small), precise + 1.0l, double(uint8_t(byte + byte)), 0.0l };
    const uint lanes = WaveActiveSum(1u);
    results[i] = i == 3 ? double(lanes) : answers[i];
    total[0].add(uint64_t(1) << 40);
    sum[0].add(0.5);
}

groupshared float hoard[1 << 18];

[shader("compute")]
[numthreads(1, 1, 1)]
void tooMuchShared(uniform uint i, uniform RWStructuredBuffer<float> result)
{
    hoard[i] = 1;
    GroupMemoryBarrierWithGroupSync();
    result[0] = hoard[i + 1];
}

[shader("compute")]
[numthreads(64, 64, 1)]
void tooManyThreads(uniform RWStructuredBuffer<float> result)
{
    result[0] = 1;
}
