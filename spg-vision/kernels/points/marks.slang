// The first half of a compaction: marking what to keep. `compact.slang` has the second.

import group;

/// The elements that one word marks.
static const uint MARKS = 8;
static const uint MARKED_TILE = MARKS * THREADS;

groupshared uint verdicts[MARKED_TILE];

struct Marks {
    /// For each thread, a bit for each of its run of elements.
    RWStructuredBuffer<uint> bits;
    /// For each tile, how many are marked.
    RWStructuredBuffer<uint> totals;

    /// Marks those of a tile's elements below `count` that the function keeps. All of the group must call it.
    void mark<Keeps : IFunc<bool, uint>>(uint tile, uint thread, uint count, Keeps keeps) {
        // Asking about the last element again, in place of a branch, lets all the loads start at once.
        bool isKept[MARKS] = {};
        if (tile * MARKED_TILE < count) {
            [ForceUnroll]
            for (uint item = 0; item < MARKS; item++) {
                const uint index = tile * MARKED_TILE + item * THREADS + thread;
                isKept[item] = keeps(min(index, count - 1)) && index < count;
            }
        }
        [ForceUnroll]
        for (uint item = 0; item < MARKS; item++) verdicts[item * THREADS + thread] = uint(isKept[item]);
        GroupMemoryBarrierWithGroupSync();

        uint word = 0;
        [ForceUnroll]
        for (uint item = 0; item < MARKS; item++) word |= verdicts[thread * MARKS + item] << item;
        bits[tile * THREADS + thread] = word;
        const uint total = scanGroup<Add>(countbits(word), thread).total;
        if (thread == 0) totals[tile] = total;
    }
}
