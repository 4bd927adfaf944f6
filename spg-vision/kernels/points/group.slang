// What the threads of a group work out together. Waves may have 4 lanes or more.

static const uint THREADS = 256;

/// A way to combine two words, in which their grouping does not matter.
interface IOperator {
    static uint identity();
    static uint combine(uint a, uint b);
}

struct Add : IOperator {
    static uint identity() { return 0; }
    static uint combine(uint a, uint b) { return a + b; }
}

struct Scanned {
    /// The combined words of the threads before this one.
    uint before;
    /// Those of all threads.
    uint total;
}

groupshared uint waveTotals[THREADS / 4];

/// The lanes that scan together: a wave, or 32 of a wider one.
uint scanningLanes() {
    return min(WaveGetLaneCount(), 32);
}

Scanned scanWaves<Operator : IOperator>(uint wave) {
    Scanned scanned = { Operator.identity(), Operator.identity() };
    [unroll]
    for (uint other = 0; other < THREADS / scanningLanes(); other++) {
        scanned.before = select(other == wave, scanned.total, scanned.before);
        scanned.total = Operator.combine(scanned.total, waveTotals[other]);
    }
    return scanned;
}

/// Combines a word from each thread. All of the group must call it.
Scanned scanGroup<Operator : IOperator>(uint word, uint thread) {
    const uint lanes = scanningLanes(), lane = thread % lanes, wave = thread / lanes;

    // Each step doubles the lanes that a lane has combined.
    uint upToHere = word;
    [ForceUnroll]
    for (uint step = 1; step < 32; step *= 2) {
        const uint earlier = WaveReadLaneAt(upToHere, WaveGetLaneIndex() - min(step, lane));
        if (lane >= step) upToHere = Operator.combine(earlier, upToHere);
    }
    const uint earlierLanes = WaveReadLaneAt(upToHere, WaveGetLaneIndex() - min(1, lane));
    if (lane == lanes - 1) waveTotals[wave] = upToHere;
    GroupMemoryBarrierWithGroupSync();

    Scanned scanned = scanWaves<Operator>(wave);
    if (lane > 0) scanned.before = Operator.combine(scanned.before, earlierLanes);
    GroupMemoryBarrierWithGroupSync();
    return scanned;
}

/// What an earlier launch found for each tile. No group ever waits for another, which some devices would not survive.
struct TileTotals {
    StructuredBuffer<uint> words;
    /// Whether each has been combined with those before it, which pays if there are many.
    bool areScanned;

    /// Combines those before `tile`. All of the group must call it.
    uint before<Operator : IOperator>(uint tile, uint thread) {
        const uint first = areScanned ? max(tile, 1) - 1 : 0;
        uint share = Operator.identity();
        for (uint other = first + thread; other < tile; other += THREADS) {
            share = Operator.combine(share, words[other]);
        }
        return scanGroup<Operator>(share, thread).total;
    }
}
