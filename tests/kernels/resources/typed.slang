// Halves each element. Threads past the end are left to run.
[shader("compute")]
[numthreads(64, 1, 1)]
void halve(uint i: SV_DispatchThreadID, uniform Buffer<float4> from, uniform RWBuffer<float4> to)
{
    to[i] = from[i] * 0.5;
}

// Counts each value in the bin of its number. `report` gets both lengths, and what lies just past the last bin.
[shader("compute")]
[numthreads(64, 1, 1)]
void tally(uint i: SV_DispatchThreadID, uniform Buffer<uint> values, uniform RWBuffer<uint> bins,
           uniform RWStructuredBuffer<uint> report)
{
    uint count, binCount;
    values.GetDimensions(count);
    bins.GetDimensions(binCount);
    if (i < count)
        InterlockedAdd(bins[values[i]], 1);
    if (i == 0)
    {
        bins[binCount] = 7;
        report[0] = count;
        report[1] = binCount;
        report[2] = bins[binCount] + values[count] + values[0xffffffff];
    }
}
