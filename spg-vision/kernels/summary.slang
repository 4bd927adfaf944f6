// The minimum, maximum and mean of each channel. Sums are added in a fixed tree, so they are the same on every run.

import image;
import tally;

struct Summary {
    float4 least;
    float4 most;
    float4 sum;
}

Summary ofNothing() {
    let infinity = asfloat(0x7f800000);
    return { float4(infinity), float4(-infinity), float4(0) };
}

Summary ofBoth(Summary one, Summary other) {
    return { min(one.least, other.least), max(one.most, other.most), one.sum + other.sum };
}

struct Summarizer : ITally {
    Summary summary;

    [mutating] void add(Run run, Format format) {
        let first = format.decode(run[0]);
        Summary own = { first, first, first };
        [unroll] for (uint i = 1; i < format.runLength; i++) {
            let pixel = format.decode(run[i]);
            own = ofBoth(own, { pixel, pixel, pixel });
        }
        summary = ofBoth(summary, own);
    }
}

groupshared Summary ofThreads[GROUP_THREADS];

// Every thread of the group must call it. Only the first gets the whole.
Summary ofGroup(Summary own, uint member) {
    [unroll] for (uint kept = GROUP_THREADS / 2; kept > 0; kept /= 2) {
        if (member >= kept && member < 2 * kept) ofThreads[member] = own;
        GroupMemoryBarrierWithGroupSync();
        if (member < kept) own = ofBoth(own, ofThreads[kept + member]);
    }
    return own;
}

[numthreads(GROUP_WIDTH, GROUP_HEIGHT, 1)]
void summarizeTiles(uint2 thread: SV_DispatchThreadID, uint2 group: SV_GroupID, uint member: SV_GroupIndex,
                    uniform InputImage input, uniform RWStructuredBuffer<Summary> tiles, uniform uint tilesAcross) {
    var summarizer = Summarizer(ofNothing());
    tallyRows(summarizer, input, thread);
    let tile = ofGroup(summarizer.summary, member);
    if (member == 0) tiles[group.y * tilesAcross + group.x] = tile;
}

// It runs as one group.
[numthreads(GROUP_THREADS, 1, 1)]
void summarizeImage(uint member: SV_GroupIndex, uniform StructuredBuffer<Summary> tiles, uniform uint tileCount,
                    uniform uint channels, uniform float pixelCount, uniform RWStructuredBuffer<float> minimum,
                    uniform RWStructuredBuffer<float> maximum, uniform RWStructuredBuffer<float> mean) {
    var own = ofNothing();
    for (uint tile = member; tile < tileCount; tile += GROUP_THREADS) own = ofBoth(own, tiles[tile]);
    let whole = ofGroup(own, member);
    if (member > 0) return;
    [unroll] for (uint c = 0; c < 4; c++) {
        if (c < channels) {
            minimum[c] = whole.least[c];
            maximum[c] = whole.most[c];
            mean[c] = whole.sum[c] / pixelCount;
        }
    }
}
