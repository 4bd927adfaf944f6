// Reads each element of every rank, notes what it saw, and writes it to the mirrored place.

uint3 place(uint index, uint3 size)
{
    return uint3(index % size.x, index / size.x % size.y, index / (size.x * size.y));
}

#define MIRROR(NAME, T)                                                                                              \
    [shader("compute")]                                                                                              \
    [numthreads(32, 1, 1)]                                                                                           \
    void NAME(uint i: SV_DispatchThreadID, uniform RWStructuredBuffer<T> seen,                                       \
              uniform Texture1D<T> from1, uniform RWTexture1D<T> to1,                                                \
              uniform Texture2D<T> from2, uniform RWTexture2D<T> to2,                                                \
              uniform Texture3D<T> from3, uniform RWTexture3D<T> to3,                                                \
              uniform Texture1DArray<T> fromLayered1, uniform RWTexture1DArray<T> toLayered1,                        \
              uniform Texture2DArray<T> fromLayered2, uniform RWTexture2DArray<T> toLayered2,                        \
              uniform Buffer<T> fromTyped, uniform RWBuffer<T> toTyped)                                              \
    {                                                                                                                \
        uint count;                                                                                                  \
        fromTyped.GetDimensions(count);                                                                              \
        if (i >= count)                                                                                              \
            return;                                                                                                  \
        const uint j = count - 1 - i;                                                                                \
        uint3 size = 1;                                                                                              \
        from1.GetDimensions(size.x);                                                                                 \
        seen[i] = from1[i];                                                                                          \
        to1[size.x - 1 - i] = seen[i];                                                                               \
        from2.GetDimensions(size.x, size.y);                                                                         \
        seen[count + i] = from2[place(i, size).xy];                                                                  \
        to2[place(j, size).xy] = seen[count + i];                                                                    \
        toLayered1.GetDimensions(size.x, size.y);                                                                    \
        seen[3 * count + i] = fromLayered1[place(i, size).xy];                                                       \
        toLayered1[place(j, size).xy] = seen[3 * count + i];                                                         \
        to3.GetDimensions(size.x, size.y, size.z);                                                                   \
        seen[2 * count + i] = from3[place(i, size)];                                                                 \
        to3[place(j, size)] = seen[2 * count + i];                                                                   \
        fromLayered2.GetDimensions(size.x, size.y, size.z);                                                          \
        seen[4 * count + i] = fromLayered2[place(i, size)];                                                          \
        toLayered2[place(j, size)] = seen[4 * count + i];                                                            \
        seen[5 * count + i] = fromTyped[i];                                                                          \
        toTyped[j] = seen[5 * count + i];                                                                            \
    }

MIRROR(floats, float4)
MIRROR(ints, int4)
MIRROR(uints, uint4)
