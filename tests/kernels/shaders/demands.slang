// What devices do not all give in the same way.

/// Each thread stores where it is, at the place that follows from that.
[numthreads(2, 1, 1)]
void locate(uint3 thread: SV_DispatchThreadID, int3 group: SV_GroupID, uint lane: SV_GroupIndex,
            uniform RWStructuredBuffer<uint4> places) {
    const uint3 groups = WorkgroupCount();
    uint count, stride;
    places.GetDimensions(count, stride);
    // Twice would show, as would a group that is not part of the grid.
    places[(((group.z * groups.y + group.y) * groups.x + group.x) * 2 + lane) % count] += uint4(thread, 1);
}

[numthreads(1, 1, 1)]
void count(uniform uint rounds, uniform StructuredBuffer<float> step, uniform RWStructuredBuffer<float> total) {
    float sum = 0;
    for (uint round = 0; round < rounds; ++round) sum += step[round % 2];
    total[0] = sum;
}

[WaveSize(32)] [numthreads(32, 1, 1)]
void waveOf32(uniform RWStructuredBuffer<uint> lanes) { lanes[0] = WaveActiveSum(1u); }

[WaveSize(8)] [numthreads(32, 1, 1)]
void waveOf8(uniform RWStructuredBuffer<uint> lanes) { lanes[0] = WaveActiveSum(1u); }

groupshared Atomic<float> partial;

[numthreads(16, 1, 1)]
void sumShared(uint lane: SV_GroupIndex, uniform RWStructuredBuffer<float> total) {
    if (lane == 0) partial.store(0);
    GroupMemoryBarrierWithGroupSync();
    partial.add(lane);
    GroupMemoryBarrierWithGroupSync();
    if (lane == 0) total[0] = partial.load();
}

groupshared Atomic<double> widePartial;

[numthreads(1, 1, 1)]
void sumSharedDoubles(uniform RWStructuredBuffer<double> total) {
    widePartial.store(1);
    widePartial.add(2);
    total[0] = widePartial.load();
}

[numthreads(1, 1, 1)]
void mix(uniform uint pick, uniform Sampler2D pair[2], uniform Sampler1D<uint> ramp,
         uniform RWStructuredBuffer<float> samples) {
    samples[0] = pair[pick].SampleLevel(float2(1, 0.5), 0).x;
    samples[1] = pair[1 - pick].SampleLevel(float2(1, 0.5), 0).x;
    samples[2] = ramp.SampleLevel(0.9, 0) + pair[0].Load(int3(0)).x;
}

[numthreads(1, 1, 1)]
void readTwice(uniform Texture2D<float> sampled, uniform RWTexture2D<float> unwritten,
               uniform RWStructuredBuffer<float> results) {
    uint width, height;
    unwritten.GetDimensions(width, height);
    results[0] = sampled[uint2(0, 0)] + unwritten[uint2(width - 1, 0)];
}
