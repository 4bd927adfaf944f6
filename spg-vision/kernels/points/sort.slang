// One pass of a stable radix sort, which orders keys by one byte: their digit.
//
// A group takes a tile of keys. `countDigits` counts each tile's digits, `scanDigits` adds up those of the earlier
// tiles, and `scatter` moves each key to its place. Where a group works on digits, each thread has one.

import count;
import group;
import number;

static const uint DIGIT_BITS = 8;
static const uint DIGITS = 1 << DIGIT_BITS;
static const uint ITEMS = 12;
static const uint TILE = ITEMS * THREADS;

/// The threads that rank their keys together. On most GPUs they are a wave.
static const uint TEAM = 32;
static const uint TEAMS = THREADS / TEAM;

[SpecializationConstant] const uint numberType = 0;
[SpecializationConstant] const bool hasValues = false;
/// Whether `scanDigits` has run. With few tiles, it is quicker to do without.
[SpecializationConstant] const bool areScanned = true;
/// A software device runs both sides of a branch, and takes long to compile votes, so it does without them.
[SpecializationConstant] const bool mayVote = true;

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
        return loadSpread<ITEMS>(words, first, stride, end, Number(numberType) == Number.Unsigned ? ~0u : ~SIGN);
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
        const uint some[ITEMS] = loadSpread<ITEMS>(counts, first * DIGITS + digit, DIGITS, tiles * DIGITS, 0);
        [ForceUnroll]
        for (uint item = 0; item < ITEMS; item++) {
            sums.before += select(first + item < tile, some[item], 0);
            sums.total += some[item];
        }
    }
    return sums;
}

groupshared uint teamTallies[TEAMS][DIGITS];
/// For each digit, how far its keys move from the sorted tile to the whole.
groupshared uint distances[DIGITS];
groupshared uint staged[TILE];

/// Where in its tile a thread's key is. A team has a run of keys, in which its threads take turns.
uint slotOf(uint thread, uint item) {
    return thread / TEAM * TEAM * ITEMS + item * TEAM + thread % TEAM;
}

/// Tallies a digit from each thread of a team that is within one wave, and gives how many such came before.
uint rankByVotes(uint digit, uint thread) {
    const uint team = thread / TEAM, lane = thread % TEAM;
    uint peers = ~0u;
    [ForceUnroll]
    for (uint bit = 0; bit < DIGIT_BITS; bit++) {
        const bool isSet = (digit & (1 << bit)) != 0;
        const uint4 ballot = WaveActiveBallot(isSet);
        const uint votes = WaveGetLaneCount() > TEAM && team % 2 == 1 ? ballot.y : ballot.x;
        peers &= select(isSet, votes, ~votes);
    }
    const uint rank = teamTallies[team][digit] + countbits(peers & ((1 << lane) - 1));
    GroupMemoryBarrierWithWaveSync();
    const bool isLastPeer = peers >> lane == 1;
    if (isLastPeer) teamTallies[team][digit] = rank + 1;
    GroupMemoryBarrierWithWaveSync();
    return rank;
}

/// Tallies each team's digits, and gives for each key how many of its team before it have the same digit.
uint[ITEMS] rankInTeams(Keys keys, uint own[ITEMS], uint thread) {
    uint ranks[ITEMS];
    if (mayVote && (WaveGetLaneCount() == TEAM || WaveGetLaneCount() == 2 * TEAM)) {
        [ForceUnroll]
        for (uint item = 0; item < ITEMS; item++) ranks[item] = rankByVotes(keys.digitOf(own[item]), thread);
        return ranks;
    }
    // With any other waves, one thread for each team goes through its keys.
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) staged[slotOf(thread, item)] = keys.digitOf(own[item]);
    GroupMemoryBarrierWithGroupSync();
    if (thread < TEAMS) {
        const uint first = slotOf(thread * TEAM, 0);
        for (uint slot = first; slot < first + TEAM * ITEMS; slot++) staged[slot] = teamTallies[thread][staged[slot]]++;
    }
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) ranks[item] = staged[slotOf(thread, item)];
    return ranks;
}

/// Turns each tally of a digit into the place in the sorted tile at which those keys start. Gives the first team's.
uint talliesToStarts(uint digit) {
    uint tallies[TEAMS], total = 0;
    [ForceUnroll]
    for (uint team = 0; team < TEAMS; team++) {
        tallies[team] = total;
        total += teamTallies[team][digit];
    }
    const uint start = scanGroup<Add>(total, digit).before;
    [ForceUnroll]
    for (uint team = 0; team < TEAMS; team++) teamTallies[team][digit] = start + tallies[team];
    return start;
}

/// Moves keys, and their values, to their places. A tile is sorted first, so that it is written in runs.
[numthreads(THREADS, 1, 1)]
void scatter(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform Keys keys,
             uniform StructuredBuffer<uint> values, uniform StructuredBuffer<uint> counts, uniform uint tiles,
             uniform RWStructuredBuffer<uint> sortedKeys, uniform RWStructuredBuffer<uint> sortedValues) {
    const uint count = keys.count.get(), first = tile.x * TILE + slotOf(thread, 0);
    if (tile.x * TILE >= count) return;
    const uint own[ITEMS] = keys.load(first, TEAM, count);
    const Scanned overTiles = sumTiles(counts, tiles, tile.x, thread);
    [ForceUnroll]
    for (uint team = 0; team < TEAMS; team++) teamTallies[team][thread] = 0;
    const uint startInWhole = scanGroup<Add>(overTiles.total, thread).before + overTiles.before;

    uint places[ITEMS] = rankInTeams(keys, own, thread);
    GroupMemoryBarrierWithGroupSync();
    distances[thread] = startInWhole - talliesToStarts(thread);
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        places[item] += teamTallies[thread / TEAM][keys.digitOf(own[item])];
        staged[places[item]] = own[item];
    }
    const uint ownValues[ITEMS] = loadSpread<ITEMS>(values, first, TEAM, hasValues ? count : 0, 0);
    GroupMemoryBarrierWithGroupSync();

    // Past the last key, that one is written again, which saves a branch for each.
    const uint last = min(count - tile.x * TILE, TILE) - 1;
    uint targets[ITEMS];
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) {
        const uint place = min(item * THREADS + thread, last), key = staged[place];
        targets[item] = place + distances[keys.digitOf(key)];
        sortedKeys[targets[item]] = key;
    }
    if (!hasValues) return;

    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) staged[places[item]] = ownValues[item];
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint item = 0; item < ITEMS; item++) sortedValues[targets[item]] = staged[min(item * THREADS + thread, last)];
}
