// Voxel centroids: give each point its cell's key, sort by that, find where each voxel ends, and average its points.

import cloud;
import exact;
import group;
import marks;

/// The points that a thread takes, where it takes several.
static const uint BATCH = 4;
static const uint TILE = BATCH * THREADS;
/// The sorted points that are summed beforehand if they share a voxel, so that no thread has too many.
static const uint CHUNK = 64;

static const uint KEY_BITS = 31;
/// The key of a point that is not finite.
static const uint NO_VOXEL = ~0u;

/// The cell of a position, as three numbers below 2^31 that sort as its coordinates do.
uint3 cellOf(float3 position, float3 inverseLeaf) {
    const float3 cell = floor(position * inverseLeaf);
    // From 2^24 on, floats skip whole numbers, so it is enough to count the floats.
    const float3 near = min(abs(cell), 16777216.0);
    const uint3 distance = uint3(near) + (asuint(abs(cell)) - asuint(near));
    return select(cell < 0.0, (1 << 30) - distance, (1 << 30) + distance);
}

struct Greatest : IOperator {
    static uint identity() { return 0; }
    static uint combine(uint a, uint b) { return max(a, b); }
}

/// Finds the lowest cell and the highest. `bounds` starts as zeros, so the lowest is kept inverted.
[numthreads(THREADS, 1, 1)]
void findBounds(uint thread: SV_GroupIndex, uint3 group: SV_GroupID, uniform uint groups, uniform Rows points,
                uniform float3 inverseLeaf, uniform RWStructuredBuffer<uint> bounds) {
    const uint count = points.count.get();
    uint3 low = ~0u, high = 0;
    for (uint first = group.x * TILE + thread; first < count; first += groups * TILE) {
        [ForceUnroll]
        for (uint item = 0; item < BATCH; item++) {
            const float3 position = points.position(min(first + item * THREADS, count - 1));
            const uint3 cell = cellOf(position, inverseLeaf);
            low = select(isFinite(position), min(low, cell), low);
            high = select(isFinite(position), max(high, cell), high);
        }
    }
    const uint own[6] = { ~low.x, ~low.y, ~low.z, high.x, high.y, high.z };
    [ForceUnroll]
    for (uint bound = 0; bound < 6; bound++) {
        const uint greatest = scanGroup<Greatest>(own[bound], thread).total;
        if (thread == 0) InterlockedMax(bounds[bound], greatest);
    }
}

struct Grid {
    Rows points;
    float3 inverseLeaf;
    /// What `findBounds` found.
    StructuredBuffer<uint> bounds;

    uint3 lowest() {
        return ~uint3(bounds[0], bounds[1], bounds[2]);
    }

    /// The bits that the cells need along each axis.
    uint3 bits() {
        return firstbithigh(uint3(bounds[3], bounds[4], bounds[5]) - lowest()) + 1;
    }

    /// Whether a key is too short to tell all cells apart.
    bool isVast() {
        const uint3 bits = bits();
        return bits.x + bits.y + bits.z > KEY_BITS;
    }

    uint3 cell(uint point) {
        return cellOf(points.position(point), inverseLeaf);
    }

    /// The bits of a point's cell, with z first and x last, as far as they fit.
    uint key(uint point) {
        if (!isFinite(points.position(point))) return NO_VOXEL;
        const uint3 cell = cell(point) - lowest(), bits = bits();
        uint key = 0, room = KEY_BITS;
        [ForceUnroll]
        for (int axis = 2; axis >= 0; axis--) {
            const uint taken = min(bits[axis], room);
            key = key << taken | cell[axis] >> (bits[axis] - taken);
            room -= taken;
        }
        return key;
    }

    /// Whether one point comes before another: by cell, and then as they were given.
    bool comesBefore(uint point, uint other) {
        const uint3 a = cell(point), b = cell(other);
        return a.z != b.z ? a.z < b.z : a.y != b.y ? a.y < b.y : a.x != b.x ? a.x < b.x : point < other;
    }
}

/// Gives each point a key, and its index to be sorted with that.
[numthreads(THREADS, 1, 1)]
void makeKeys(uint3 point: SV_DispatchThreadID, uniform Grid grid, uniform RWStructuredBuffer<uint> keys,
              uniform RWStructuredBuffer<uint> order) {
    if (point.x >= grid.points.count.get()) return;
    keys[point.x] = grid.key(point.x);
    order[point.x] = point.x;
}

/// How many of the sorted keys are at most `key`, leaving out those of no voxel.
uint countUpTo(StructuredBuffer<uint> keys, uint count, uint key) {
    uint low = 0, high = count;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (keys[middle] <= min(key, NO_VOXEL - 1)) low = middle + 1;
        else high = middle;
    }
    return low;
}

/// The sorted points' indices, through which the threads of `settleTies` see each other's swaps.
globallycoherent RWStructuredBuffer<uint> tiedOrder;

/// In a vast grid, sorts the points whose keys are equal. A group takes the runs of them that begin in its tile.
[numthreads(THREADS, 1, 1)]
void settleTies(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform Grid grid,
                uniform StructuredBuffer<uint> keys) {
    const uint count = grid.points.count.get(), start = tile.x * TILE;
    if (!grid.isVast() || start >= count) return;
    const uint first = start == 0 ? 0 : countUpTo(keys, count, keys[start - 1]);
    const uint length = countUpTo(keys, count, keys[min(start + TILE, count) - 1]) - first;

    // A bitonic sort, which merges runs of 1, 2, 4 and so on. The first step of a merge mirrors the second run.
    for (uint run = 1; run < length; run *= 2) {
        for (uint gap = run; gap > 0; gap /= 2) {
            for (uint pair = thread;; pair += THREADS) {
                const uint low = 2 * pair - (pair & (gap - 1));
                const uint high = low ^ (gap == run ? 2 * run - 1 : gap);
                if (low >= length) break;
                if (high >= length || keys[first + low] != keys[first + high]) continue;
                const uint a = tiedOrder[first + low], b = tiedOrder[first + high];
                if (grid.comesBefore(a, b)) continue;
                tiedOrder[first + low] = b;
                tiedOrder[first + high] = a;
            }
            AllMemoryBarrierWithGroupSync();
        }
    }
}

/// Kahan's sum, which keeps what rounding loses.
struct Sum {
    float total = 0.0;
    float excess = 0.0;

    /// Adds the function's numbers from `first` up to `end`.
    [mutating]
    void add<Term : IFunc<float, uint>>(uint first, uint end, Term term) {
        for (uint at = first; at < end; at += BATCH) {
            float batch = -excess;
            [ForceUnroll]
            for (uint item = 0; item < BATCH; item++) {
                const float number = term(min(at + item, end - 1));
                batch += at + item < end ? number : 0.0;
            }
            const float next = plus(total, batch);
            excess = select(isFinite(next), minus(minus(next, total), batch), 0.0);
            total = next;
        }
    }
}

/// Marks the last of each voxel's sorted points, and sums each field of each chunk that lies in one voxel.
[numthreads(THREADS, 1, 1)]
void markEnds(uint thread: SV_GroupIndex, uint3 tile: SV_GroupID, uniform Grid grid,
              uniform StructuredBuffer<uint> keys, uniform StructuredBuffer<uint> order, uniform Marks marks,
              uniform RWStructuredBuffer<float> chunkSums) {
    const uint count = grid.points.count.get(), fields = grid.points.fields;
    const bool isVast = grid.isVast();
    let shareVoxel = (uint a, uint b) => {
        return keys[a] == keys[b] && (!isVast || all(grid.cell(order[a]) == grid.cell(order[b])));
    };
    marks.mark(tile.x, thread, count, (uint place) => {
        return keys[place] != NO_VOXEL && (place + 1 == count || !shareVoxel(place, place + 1));
    });

    const uint sums = MARKED_TILE / CHUNK * fields;
    for (uint at = tile.x * sums + thread; at < (tile.x + 1) * sums; at += THREADS) {
        const uint first = at / fields * CHUNK, field = at % fields;
        if (first + CHUNK > count || !shareVoxel(first, first + CHUNK - 1)) continue;
        Sum sum = {};
        sum.add(first, first + CHUNK, (uint place) => grid.points.field(order[place], field));
        chunkSums[at] = sum.total;
    }
}

/// Averages each field of each voxel's points. `lasts` has the place of each voxel's last point.
[numthreads(THREADS, 1, 1)]
void average(uint3 thread: SV_DispatchThreadID, uniform Rows points, uniform StructuredBuffer<uint> order,
             uniform StructuredBuffer<float> chunkSums, uniform StructuredBuffer<uint> lasts,
             uniform StructuredBuffer<uint> voxelCount, uniform RWStructuredBuffer<float> centroids) {
    const uint voxel = thread.x / points.fields, field = thread.x % points.fields;
    if (voxel >= voxelCount[0]) return;
    const uint first = voxel == 0 ? 0 : lasts[voxel - 1] + 1, end = lasts[voxel] + 1;
    const uint firstChunk = (first + CHUNK - 1) / CHUNK, endChunk = max(end / CHUNK, firstChunk);

    let ofPoint = (uint place) => points.field(order[place], field);
    Sum sum = {};
    sum.add(first, min(firstChunk * CHUNK, end), ofPoint);
    sum.add(firstChunk, endChunk, (uint chunk) => chunkSums[chunk * points.fields + field]);
    sum.add(endChunk * CHUNK, end, ofPoint);
    centroids[thread.x] = over(sum.total, float(end - first));
}
