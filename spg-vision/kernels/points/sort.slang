// One pass of a stable radix sort, which orders keys by one byte: their digit.
//
// A group takes a tile of keys. `countDigits` counts each tile's digits, `scanDigits` adds up those of the earlier
// tiles, and `scatter` moves each key to its place. Where a group works on digits, each thread has one.

import count;
import group;
import number;

static const uint DIGIT_BITS = 8;
static const uint DIGITS = 1 << DIGIT_BITS;
static const uint ITEMS = 16;
static const uint TILE = ITEMS * THREADS;

/// The threads that rank their keys together. On most GPUs they are a wave.
static const uint TEAM = 32;
static const uint TEAMS = THREADS / TEAM;

[SpecializationConstant] const uint numberType = 0;
[SpecializationConstant] const bool hasValues = false;
/// Whether `scanDigits` has run. With few tiles, it is quicker to do without.
[SpecializationConstant] const bool areScanned = true;

struct Keys {
    StructuredBuffer<uint> words;
    Count count;
    /// The lowest bit of this pass's digit.
    uint shift;

    uint digitOf(uint key) {
        return (rankOf(key, Number(numberType)) >> shift) % DIGITS;
    }

    /// Loads every `stride`th key from `first` on. Past `end` come keys that sort last.
    uint[ITEMS] load(uint first, uint stride, uint end) {
        const uint last = Number(numberType) == Number.Unsigned ? ~0u : ~SIGN;
        uint keys[ITEMS];
        [ForceUnroll]
        for (uint item = 0; item < ITEMS; item++) {
            const uint index = first + item * stride;
            keys[item] = index < end ? words[index] : last;
        }
        return keys;
    }
}

groupshared uint tally[DIGITS];

/// Gives each tile a row of `counts`. The padding after the keys counts as the last digit, which moves no key.
[numthreads(THREADS, 1, 1)]
void countDigits(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform Keys keys,
                 uniform RWStructuredBuffer<uint> counts) {
    const uint own[ITEMS] = keys.load(tile.x * TILE + thread, THREADS, keys.count.get());
    tally[thread] = 0;
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) InterlockedAdd(tally[keys.digitOf(own[item])], 1);
    GroupMemoryBarrierWithGroupSync();
    counts[tile.x * DIGITS + thread] = tally[thread];
}

/// Adds to each row of `counts` all those before it. A group takes a digit, and a thread some tiles.
[numthreads(THREADS, 1, 1)]
void scanDigits(uint thread: SV_GroupIndex, uint3 digit: SV_GroupID, uniform uint tiles,
                uniform RWStructuredBuffer<uint> counts) {
    const uint share = (tiles + THREADS - 1) / THREADS;
    const uint first = thread * share, end = min(first + share, tiles);
    uint sum = 0;
    for (uint tile = first; tile < end; tile++) sum += counts[tile * DIGITS + digit.x];
    sum = scanGroup<Add>(sum, thread).before;
    for (uint tile = first; tile < end; tile++) {
        sum += counts[tile * DIGITS + digit.x];
        counts[tile * DIGITS + digit.x] = sum;
    }
}

/// How many keys have a digit in the tiles before `tile`, and in all.
Scanned sumTiles(StructuredBuffer<uint> counts, uint tiles, uint tile, uint digit) {
    if (areScanned) {
        return { tile > 0 ? counts[(tile - 1) * DIGITS + digit] : 0, counts[(tiles - 1) * DIGITS + digit] };
    }
    Scanned sums = { 0, 0 };
    for (uint first = 0; first < tiles; first += ITEMS) {
        [ForceUnroll]
        for (uint step = 0; step < ITEMS; step++) {
            const uint other = first + step;
            const uint count = other < tiles ? counts[other * DIGITS + digit] : 0;
            sums.before += other < tile ? count : 0;
            sums.total += count;
        }
    }
    return sums;
}

groupshared uint teamTallies[TEAMS][DIGITS];
/// For each digit, how far its keys move from the sorted tile to the whole.
groupshared uint distances[DIGITS];
groupshared uint staged[TILE];

void syncTeam() {
    GroupMemoryBarrierWithWaveSync();
    if (WaveGetLaneCount() < TEAM) GroupMemoryBarrierWithGroupSync();
}

/// A bit for each thread of the team that has the same digit.
uint findPeers(uint digit, uint thread) {
    uint peers = ~0u;
    if (WaveGetLaneCount() == TEAM) {
        [ForceUnroll]
        for (uint bit = 0; bit < DIGIT_BITS; bit++) {
            const bool isSet = (digit & (1 << bit)) != 0;
            const uint votes = WaveActiveBallot(isSet).x;
            peers &= isSet ? votes : ~votes;
        }
        return peers;
    }
    staged[thread] = digit;
    syncTeam();
    for (uint lane = 0; lane < TEAM; lane++) {
        if (staged[thread / TEAM * TEAM + lane] != digit) peers ^= 1 << lane;
    }
    return peers;
}

/// Counts a key of each thread of the team, and gives how many before it had the same digit.
uint rankInTeam(uint digit, uint thread) {
    const uint team = thread / TEAM, lane = thread % TEAM;
    const uint peers = findPeers(digit, thread);
    const uint rank = teamTallies[team][digit] + countbits(peers & ((1 << lane) - 1));
    syncTeam();
    if (peers >> lane == 1) teamTallies[team][digit] = rank + 1;
    syncTeam();
    return rank;
}

/// Moves keys, and their values, to their places. A tile is sorted first, so that it is written in runs.
[numthreads(THREADS, 1, 1)]
void scatter(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform Keys keys,
             uniform StructuredBuffer<uint> values, uniform StructuredBuffer<uint> counts, uniform uint tiles,
             uniform RWStructuredBuffer<uint> sortedKeys, uniform RWStructuredBuffer<uint> sortedValues) {
    const uint count = keys.count.get(), team = thread / TEAM;
    const uint first = tile.x * TILE + team * TEAM * ITEMS + thread % TEAM;
    const uint own[ITEMS] = keys.load(first, TEAM, count);
    const Scanned overTiles = sumTiles(counts, tiles, tile.x, thread);
    [ForceUnroll]
    for (uint other = 0; other < TEAMS; other++) teamTallies[other][thread] = 0;
    const uint startInWhole = scanGroup<Add>(overTiles.total, thread).before + overTiles.before;

    uint places[ITEMS];
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) places[item] = rankInTeam(keys.digitOf(own[item]), thread);
    GroupMemoryBarrierWithGroupSync();

    // Each tally becomes the place in the tile at which that team's keys of that digit start.
    uint inTile = 0;
    [ForceUnroll]
    for (uint other = 0; other < TEAMS; other++) inTile += teamTallies[other][thread];
    uint start = scanGroup<Add>(inTile, thread).before;
    distances[thread] = startInWhole - start;
    [ForceUnroll]
    for (uint other = 0; other < TEAMS; other++) {
        const uint inTeam = teamTallies[other][thread];
        teamTallies[other][thread] = start;
        start += inTeam;
    }
    GroupMemoryBarrierWithGroupSync();

    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        places[item] += teamTallies[team][keys.digitOf(own[item])];
        staged[places[item]] = own[item];
    }
    GroupMemoryBarrierWithGroupSync();

    uint targets[ITEMS];
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        const uint place = item * THREADS + thread, key = staged[place];
        targets[item] = place + distances[keys.digitOf(key)];
        if (targets[item] < count) sortedKeys[targets[item]] = key;
    }
    if (!hasValues) return;

    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        const uint index = first + item * TEAM;
        staged[places[item]] = index < count ? values[index] : 0;
    }
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        const uint value = staged[item * THREADS + thread];
        if (targets[item] < count) sortedValues[targets[item]] = value;
    }
}
