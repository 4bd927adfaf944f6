// Moves neighbouring samples between memory and registers, with the widest accesses that their alignment allows.
// No access reaches past the samples themselves, so threads never race, and the gaps between rows are never read.

import format;

// The bits of up to 16 samples, or as many words.
typealias Samples = uint[16];

// Reads `count` samples. Within their row, they start at a multiple of `count`.
Samples loadSamples(ByteAddressBuffer bytes, uint address, Format format, uint count) {
    let size = format.sampleBytes;
    let step = wordsAtOnce(format, count);
    Samples samples = {};
    if (count == 2 && size == 1 && format.rowAlignment >= 2) {
        let pair = loadOne(bytes, address, 2);
        return { pair & 0xff, pair >> 8 };
    }
    if (step == 0) {
        [unroll] for (uint i = 0; i < count; i++) samples[i] = loadOne(bytes, address + i * size, size);
        return samples;
    }
    Samples words = {};
    [unroll] for (uint first = 0; first < count * size / 4; first += step) {
        let loaded = loadWords(bytes, address + 4 * first, step);
        [unroll] for (uint i = 0; i < step; i++) words[first + i] = loaded[i];
    }
    if (size == 4) return words;
    [unroll] for (uint i = 0; i < count; i++) {
        samples[i] = bitfieldExtract(words[i * size / 4], i * size % 4 * 8, size * 8);
    }
    return samples;
}

// Writes `count` samples. Within their row, they start at a multiple of `count`.
void storeSamples(RWByteAddressBuffer bytes, uint address, Format format, uint count, Samples samples) {
    let size = format.sampleBytes;
    let step = wordsAtOnce(format, count);
    if (step == 0) {
        [unroll] for (uint i = 0; i < count; i++) storeOne(bytes, address + i * size, size, samples[i]);
        return;
    }
    Samples words = {};
    [unroll] for (uint i = 0; i < count; i++) {
        let word = i * size / 4;
        let shift = i * size % 4 * 8;
        words[word] = shift == 0 ? samples[i] : bitfieldInsert(words[word], samples[i], shift, size * 8);
    }
    [unroll] for (uint first = 0; first < count * size / 4; first += step) {
        uint4 stored = 0;
        [unroll] for (uint i = 0; i < step; i++) stored[i] = words[first + i];
        storeWords(bytes, address + 4 * first, step, stored);
    }
}

// The words that each access to `count` samples can take: 1, 2 or 4, or 0 if they must go one by one.
uint wordsAtOnce(Format format, uint count) {
    let bytes = count * format.sampleBytes;
    let widest = bytes % 16 == 0 ? 16 : bytes % 8 == 0 ? 8 : bytes % 4 == 0 ? 4 : 0;
    return widest <= format.rowAlignment ? widest / 4 : 0;
}

uint loadOne(ByteAddressBuffer bytes, uint address, uint size) {
    if (size == 1) return bytes.Load<uint8_t>(address);
    if (size == 2) return bytes.Load<uint16_t>(address);
    return bytes.Load(address);
}

void storeOne(RWByteAddressBuffer bytes, uint address, uint size, uint bits) {
    if (size == 1) bytes.Store<uint8_t>(address, uint8_t(bits));
    else if (size == 2) bytes.Store<uint16_t>(address, uint16_t(bits));
    else bytes.Store(address, bits);
}

uint4 loadWords(ByteAddressBuffer bytes, uint address, uint count) {
    if (count == 4) return bytes.LoadAligned<uint4>(address);
    if (count == 2) return uint4(bytes.LoadAligned<uint2>(address), 0, 0);
    return uint4(bytes.Load(address), 0, 0, 0);
}

void storeWords(RWByteAddressBuffer bytes, uint address, uint count, uint4 words) {
    if (count == 4) bytes.StoreAligned(address, words);
    else if (count == 2) bytes.StoreAligned(address, words.xy);
    else bytes.Store(address, words.x);
}
