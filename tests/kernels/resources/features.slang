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

// slangc declares `bytes` once for each type that is stored in it, all at one binding.
[shader("compute")]
[numthreads(4, 1, 1)]
void aliasesAndAtomics(uint i: SV_DispatchThreadID, uniform RWByteAddressBuffer bytes, uniform RWTexture2D<int> least,
                       uniform RWTexture1DArray<uint> sums)
{
    InterlockedMin(least[uint2(1, 0)], -int(i));
    InterlockedAdd(sums[uint2(0, i % 2)], i);
    bytes.InterlockedAddF32(0, 0.25);
    bytes.Store<uint16_t>(8 + 2 * i, bytes.Load<uint8_t>(4 + i));
}
