// Wave operations among the lanes that came the same way. Each thread has eight results.

uint countAlike(uint value) {
    if (value % 5 == 0) return 0;
    return WaveActiveCountBits(true);
}

/// Its last wave is short.
[numthreads(8, 9, 1)]
void diverge(uint i: SV_GroupIndex, uniform StructuredBuffer<uint> given, uniform RWStructuredBuffer<uint> seen) {
    const uint value = given[i];
    seen[8 * i] = WaveActiveSum(value);
    if (value % 7 == 0) return;
    if (value % 2 == 0) seen[8 * i + 1] = WavePrefixSum(value); else seen[8 * i + 1] = WaveActiveMax(value);
    seen[8 * i + 2] = countAlike(value);
    seen[8 * i + 3] = WaveActiveBallot(true).x;
    uint total = 0;
    for (uint round = 0; round < 6; ++round) {
        if ((value >> round) % 4 == 0) continue;
        if ((value >> round) % 8 == 1) break;
        total += WaveActiveCountBits(true);
    }
    seen[8 * i + 4] = total;
    switch (value % 3) {
    case 0: seen[8 * i + 5] = WaveReadLaneFirst(value); break;
    default: seen[8 * i + 5] = WaveActiveBitXor(value);
    }
    // Each round serves the lanes that have the same key as the first that is left.
    for (;;) {
        if (WaveReadLaneFirst(value % 4) == value % 4) {
            seen[8 * i + 6] = WavePrefixCountBits(true);
            break;
        }
    }
    seen[8 * i + 7] = WaveIsFirstLane() ? 100 : WaveGetLaneIndex();
}

/// CUDA's compiler has been seen to invert votes on a flag.
[numthreads(32, 1, 1)]
void vote(uint i: SV_GroupIndex, uniform StructuredBuffer<uint> given, uniform RWStructuredBuffer<uint2> seen) {
    uint flag = 0;
    for (uint rest = given[i]; rest != 0; rest /= 2) {
        if (rest % 8 == 5) {
            flag = 1;
            break;
        }
    }
    seen[i] = uint2(WaveActiveBallot(flag == 1).x, WaveActiveBallot(flag != 1).x);
}

[numthreads(32, 1, 1)]
void exchange(uint i: SV_GroupIndex, uniform StructuredBuffer<int> given, uniform RWStructuredBuffer<double> seen) {
    const int value = given[i];
    seen[8 * i] = WaveActiveMin(value);
    seen[8 * i + 1] = WavePrefixSum(double(value) / 4);
    seen[8 * i + 2] = double(WaveReadLaneAt(int64_t(value) << 33, (i * 5 + 1) % 32) >> 33);
    seen[8 * i + 3] = WaveActiveMax(float2(value, -value)).y;
    seen[8 * i + 4] = QuadReadAcrossX(value) + 1000 * QuadReadLaneAt(value, 2);
    seen[8 * i + 5] = WaveActiveAllTrue(value > -100) + 2 * WaveActiveAnyTrue(value > 1000) + 4 * WaveActiveAllEqual(value);
    seen[8 * i + 6] = WaveMatch(value & 3).x;
    seen[8 * i + 7] = WavePrefixProduct(value < 0 ? -1 : 1) * int(WaveGetLaneCount());
}

groupshared uint ranks[64];

/// Vulkan forbids a return before a barrier, but drivers allow it, and shaders rely on that.
[numthreads(64, 1, 1)]
void leave(uint i: SV_GroupIndex, uniform uint rounds, uniform RWStructuredBuffer<uint> seen) {
    for (uint round = 0; round < rounds; ++round) {
        if (i % 8 == round) return;
        ranks[i] = WavePrefixCountBits(true);
        GroupMemoryBarrierWithGroupSync();
        seen[i] += ranks[i ^ 32];
        GroupMemoryBarrierWithGroupSync();
    }
    seen[i] += 100 * WaveActiveCountBits(true);
}
