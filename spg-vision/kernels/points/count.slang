// How many elements of a buffer are valid.

struct Count {
    /// Its first word is the count, if `isOnDevice`.
    ByteAddressBuffer word;
    bool isOnDevice;
    uint capacity;

    uint get() {
        return isOnDevice ? clamp(word.Load<int>(0), 0, int(capacity)) : capacity;
    }
}
