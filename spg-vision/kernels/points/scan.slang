// Reductions and scans. A group takes a tile: one launch finds the tiles' totals, and the next scans within each.

import count;
import group;
import number;

static const uint ITEMS = 16;
static const uint TILE = ITEMS * THREADS;

enum Reduction : uint { Sum, Min, Max }

[SpecializationConstant] const uint reduction = 0;
[SpecializationConstant] const uint numberType = 0;

/// The operator that the two constants choose.
struct Chosen : IOperator {
    static uint identity() {
        if (Reduction(reduction) == Reduction.Sum) return 0;
        const bool isMin = Reduction(reduction) == Reduction.Min;
        if (Number(numberType) == Number.Float) return isMin ? INFINITE : INFINITE | SIGN;
        if (Number(numberType) == Number.Signed) return isMin ? ~SIGN : SIGN;
        return isMin ? ~0u : 0;
    }

    static uint combine(uint a, uint b) {
        const Number number = Number(numberType);
        if (Reduction(reduction) == Reduction.Sum) {
            return number == Number.Float ? asuint(asfloat(a) + asfloat(b)) : a + b;
        }
        const bool isLess = rankOf(a, number) < rankOf(b, number);
        if (Reduction(reduction) == Reduction.Max) return isLess ? b : a;
        // NaN ranks highest, but must win here too.
        if (number == Number.Float && (isNan(a) || isNan(b))) return isLess ? b : a;
        return isLess ? a : b;
    }
}

/// The values that a thread loads of a tile. Neighbouring threads have neighbouring ones.
uint[ITEMS] loadTile(StructuredBuffer<uint> values, uint count, uint tile, uint thread) {
    return loadSpread<ITEMS>(values, tile * TILE + thread, THREADS, count, Chosen.identity());
}

uint combineAll(uint values[ITEMS]) {
    uint total = values[0];
    [ForceUnroll]
    for (uint item = 1; item < ITEMS; item++) total = Chosen.combine(total, values[item]);
    return total;
}

/// Combines the values of each tile.
[numthreads(THREADS, 1, 1)]
void reduceTiles(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform StructuredBuffer<uint> values,
                 uniform Count count, uniform RWStructuredBuffer<uint> totals) {
    const uint own = combineAll(loadTile(values, count.get(), tile.x, thread));
    const uint total = scanGroup<Chosen>(own, thread).total;
    if (thread == 0) totals[tile.x] = total;
}

groupshared uint staged[TILE + TILE / 32];

/// A gap after every 32 words keeps the threads' runs in different banks.
uint padded(uint index) {
    return index + index / 32;
}

/// Combines each value with all before it. Past the count, the results are the total.
[numthreads(THREADS, 1, 1)]
void scanTiles(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform StructuredBuffer<uint> values,
               uniform Count count, uniform TileTotals totals, uniform bool isInclusive,
               uniform RWStructuredBuffer<uint> results) {
    // Memory is fastest if threads take turns, but a scan needs a run of values in each thread.
    uint run[ITEMS] = loadTile(values, count.get(), tile.x, thread);
    const uint earlierTiles = totals.before<Chosen>(tile.x, thread);
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) staged[padded(thread) + padded(item * THREADS)] = run[item];
    GroupMemoryBarrierWithGroupSync();

    const uint start = padded(thread * ITEMS);
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) run[item] = staged[start + item];
    uint before = Chosen.combine(earlierTiles, scanGroup<Chosen>(combineAll(run), thread).before);
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        const uint after = Chosen.combine(before, run[item]);
        staged[start + item] = isInclusive ? after : before;
        before = after;
    }
    GroupMemoryBarrierWithGroupSync();

    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        const uint index = tile.x * TILE + item * THREADS + thread;
        const uint result = staged[padded(thread) + padded(item * THREADS)];
        if (index < count.capacity) results[index] = result;
    }
}

/// The rows that two arrays have in common, or with `times` the numbers in them.
[numthreads(1, 1, 1)]
void lesserCount(uniform Count first, uniform Count second, uniform uint times,
                 uniform RWStructuredBuffer<uint> result) {
    result[0] = min(first.get(), second.get()) * times;
}
