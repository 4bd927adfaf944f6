struct Row { uint cells[4]; uint after; };

groupshared uint tile[4];
groupshared uint neighbour[4];

/// Goes `at` elements into the array that `which` picks.
[numthreads(1, 1, 1)]
void reach(uniform uint which, uniform int at, uniform StructuredBuffer<uint> from, uniform RWStructuredBuffer<uint> to,
           uniform RWStructuredBuffer<Row> rows, uniform RWStructuredBuffer<uint> seen) {
    uint own[4] = { 1, 2, 3, which };
    for (uint cell = 0; cell < 4; ++cell) neighbour[cell] = tile[cell] = 5;
    switch (which) {
    case 0: seen[0] = from[at]; break;
    case 1: to[at] = 7; break;
    case 2: InterlockedAdd(to[at], 7); break;
    case 3: tile[at] = 7; break;
    case 4: rows[0].cells[at] = 7; break;
    case 5: seen[0] = own[at]; break;
    }
    for (uint cell = 0; cell < 4; ++cell) seen[1] += tile[cell] + neighbour[cell];
}

/// Adds two to each byte, a word at a time.
[numthreads(1, 1, 1)]
void bump(uint word: SV_DispatchThreadID, uniform RWByteAddressBuffer bytes, uniform RWStructuredBuffer<uint> seen) {
    seen[word] = bytes.Load(4 * word);
    bytes.Store(4 * word, seen[word] + 0x01010101);
    bytes.InterlockedAdd(4 * word, 0x01010101);
}

/// Reads and writes at each of `places`, which may be far outside.
[numthreads(1, 1, 1)]
void stray(uint i: SV_DispatchThreadID, uniform StructuredBuffer<int2> places, uniform Texture2DArray<float4> read,
           uniform RWTexture2D<float4> updated, uniform RWStructuredBuffer<float4> seen) {
    seen[i] = read[int3(places[i], 0)] + read[int3(0, places[i].x, places[i].y)] + updated[places[i]];
    updated[places[i]] = 0.2;
}

/// Each thread takes a ticket from the texel of its parity.
[numthreads(64, 1, 1)]
void tickets(uint i: SV_DispatchThreadID, uniform RWTexture3D<uint> counters, uniform RWStructuredBuffer<uint> taken) {
    InterlockedAdd(counters[uint3(1, i % 2, 2)], 1, taken[i]);
    InterlockedAdd(counters[uint3(2, i % 2, 2)], 1);
}

/// Writes a word for each thread, and reads nothing.
[numthreads(1, 1, 1)]
void spell(uint word: SV_DispatchThreadID, uniform RWByteAddressBuffer bytes) {
    bytes.Store(4 * word, 0x04030201);
}
