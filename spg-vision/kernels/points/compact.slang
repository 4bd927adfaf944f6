// Keeps the marked rows of a buffer, in their order.

import count;
import group;
import marks;

/// Whether to give each marked row's index in place of its words.
[SpecializationConstant] const bool givesIndices = false;

/// Marks the rows whose flag is not zero. A flag has 1 or 4 bytes.
[numthreads(THREADS, 1, 1)]
void markFlagged(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform ByteAddressBuffer flags,
                 uniform bool areBytes, uniform Count count, uniform Marks marks) {
    marks.mark(tile.x, thread, count.get(), (uint row) => {
        const uint word = flags.Load(areBytes ? row / 4 * 4 : row * 4);
        return (areBytes ? (word >> row % 4 * 8) & 255 : word) != 0;
    });
}

groupshared uint markedRows[MARKED_TILE];

/// Moves the marked rows of `width` words to the front of `kept`, and counts them.
[numthreads(THREADS, 1, 1)]
void moveMarked(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform StructuredBuffer<uint> bits,
                uniform TileTotals totals, uniform uint tiles, uniform StructuredBuffer<uint> rows, uniform uint width,
                uniform RWStructuredBuffer<uint> kept, uniform RWStructuredBuffer<uint> keptCount) {
    const uint word = bits[tile.x * THREADS + thread];
    const uint earlierTiles = totals.before<Add>(tile.x, thread);
    const Scanned marked = scanGroup<Add>(countbits(word), thread);
    if (tile.x == tiles - 1 && thread == 0) keptCount[0] = earlierTiles + marked.total;

    uint place = marked.before;
    [ForceUnroll]
    for (uint item = 0; item < MARKS; item++) {
        if ((word >> item & 1) != 0) markedRows[place++] = tile.x * MARKED_TILE + thread * MARKS + item;
    }
    GroupMemoryBarrierWithGroupSync();

    // Neighbouring threads write neighbouring words, whatever the width, and load several before they store any.
    const uint words = marked.total * width;
    for (uint first = thread; first < words; first += MARKED_TILE) {
        uint loaded[MARKS];
        [ForceUnroll]
        for (uint item = 0; item < MARKS; item++) {
            const uint at = min(first + item * THREADS, words - 1);
            const uint row = markedRows[at / width];
            loaded[item] = givesIndices ? row : rows[row * width + at % width];
        }
        [ForceUnroll]
        for (uint item = 0; item < MARKS; item++) {
            const uint at = first + item * THREADS;
            if (at < words) kept[earlierTiles * width + at] = loaded[item];
        }
    }
}
