groupshared uint bins[4];

// With an index far past the end, this is a fault on a GPU.
[shader("compute")]
[numthreads(4, 1, 1)]
void storeShared(uint thread: SV_GroupIndex, uniform uint index, uniform RWStructuredBuffer<uint> result) {
    bins[index + thread] = 7;
    GroupMemoryBarrierWithGroupSync();
    result[thread] = bins[index + 3 - thread];
}
