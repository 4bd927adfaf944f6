// How many elements of a buffer are valid.

struct Count {
    /// Its first word is the count, if `isOnDevice`.
    ByteAddressBuffer word;
    bool isOnDevice;
    bool isSigned;
    uint capacity;

    uint get() {
        if (!isOnDevice) return capacity;
        const int count = word.Load<int>(0);
        return min(uint(select(isSigned, max(count, 0), count)), capacity);
    }
}

/// Loads every `stride`th word from `first` on, and gives `padding` for those from `end` on.
uint[N] loadSpread<uint N>(StructuredBuffer<uint> words, uint first, uint stride, uint end, uint padding) {
    uint loaded[N];
    [ForceUnroll]
    for (uint item = 0; item < N; item++) loaded[item] = padding;
    if (first >= end) return loaded;
    // Loading the last word again, in place of a branch for each, lets all the loads start at once.
    [ForceUnroll]
    for (uint item = 0; item < N; item++) {
        const uint index = first + item * stride, word = words[min(index, end - 1)];
        loaded[item] = select(index < end, word, padding);
    }
    return loaded;
}
