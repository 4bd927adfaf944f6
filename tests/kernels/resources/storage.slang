// Reverses elements of any size. `to` starts as zeros, since neighbours may share a word.
[shader("compute")]
[numthreads(32, 1, 1)]
void reverseBytes(uint at: SV_DispatchThreadID, uniform uint size, uniform uint count, uniform ByteAddressBuffer from,
                  uniform RWByteAddressBuffer to)
{
    if (at >= size * count)
        return;
    const uint byte = from.Load(at & ~3) >> at % 4 * 8 & 0xff;
    const uint place = (count - 1 - at / size) * size + at % size;
    to.InterlockedOr(place & ~3, byte << place % 4 * 8);
}

void reverse<T>(RWStructuredBuffer<T> buffer, uint i)
{
    uint count, stride;
    buffer.GetDimensions(count, stride);
    if (i >= count / 2)
        return;
    const T first = buffer[i];
    buffer[i] = buffer[count - 1 - i];
    buffer[count - 1 - i] = first;
}

#define DECLARE(T)                                                                                \
    uniform RWStructuredBuffer<T> T##s, uniform RWStructuredBuffer<vector<T, 2>> T##Pairs,        \
        uniform RWStructuredBuffer<vector<T, 4>> T##Quads
#define REVERSE(T) reverse(T##s, i); reverse(T##Pairs, i); reverse(T##Quads, i)

// Reverses a structured buffer of each dtype that Slang stores without padding.
[shader("compute")]
[numthreads(32, 1, 1)]
void reverseElements(uint i: SV_DispatchThreadID, DECLARE(int8_t), DECLARE(uint8_t), DECLARE(int16_t),
                     DECLARE(uint16_t), DECLARE(int), DECLARE(uint), DECLARE(half), DECLARE(float), DECLARE(double),
                     uniform RWStructuredBuffer<int64_t> longs, uniform RWStructuredBuffer<uint64_t> ulongs)
{
    REVERSE(int8_t); REVERSE(uint8_t); REVERSE(int16_t); REVERSE(uint16_t); REVERSE(int); REVERSE(uint);
    REVERSE(half); REVERSE(float); REVERSE(double);
    reverse(longs, i);
    reverse(ulongs, i);
}

// Writes the length of `from`, then each of its elements plus one.
[shader("compute")]
[numthreads(32, 1, 1)]
void count(uint i: SV_DispatchThreadID, uniform StructuredBuffer<uint> from, uniform RWStructuredBuffer<uint> to)
{
    uint length, stride;
    from.GetDimensions(length, stride);
    if (i == 0)
        to[0] = length;
    if (i < length)
        to[i + 1] = from[i] + 1;
}
