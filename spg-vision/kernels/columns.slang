// An image as columns of four samples, whatever its channels.
//
// Four bytes are one word, so mono and packed RGB move as fast as RGBA does. A column that an edge cuts through or
// that lies past it is gathered sample by sample.

import border;
import image;
import samples;

// The most rows that `loadColumn` reads.
static const int MAX_COLUMN_ROWS = 48;

// Four samples as they are stored. They take as many words as one of them takes bytes.
struct Packed {
    uint4 words;

    static Packed of(Format format, uint4 samples) {
        let size = format.sampleBytes;
        uint4 words = 0;
        [unroll] for (uint i = 0; i < 4; i++) {
            let shift = i * size % 4 * 8;
            let word = i * size / 4;
            words[word] = shift == 0 ? samples[i] : bitfieldInsert(words[word], samples[i], shift, 8 * size);
        }
        return { words };
    }

    float4 decode(Format format) {
        let size = format.sampleBytes;
        float4 values;
        [unroll] for (uint i = 0; i < 4; i++) {
            let word = words[i * size / 4];
            values[i] = format.decode(size == 4 ? word : bitfieldExtract(word, i * size % 4 * 8, 8 * size));
        }
        return values;
    }
}

// Values that are known to be in the format's range need only rounding, which adding 1.5 × 2²³ does. The low bits of
// that sum are right for a signed integer too.
// The minimum keeps a compiler from adding that to a sum's first term, so that every term would be rounded.
uint4 encodeFour(Format format, float4 values, bool isInRange) {
    if (isInRange && !format.isFloat) return asuint(min(values, format.white) + 12582912.0);
    return uint4(format.encode(values.x), format.encode(values.y), format.encode(values.z), format.encode(values.w));
}

// The pixel and the channel of a row's sample, which may lie up to 1024 pixels before its start.
int2 pixelAndChannel(Format format, int sample) {
    let shifted = uint(sample) + 1024 * format.channels;
    return int2(shifted / format.channels - 1024, shifted % format.channels);
}

// Four samples of a row, each from a place of its own.
uint4 gatherFour(InputImage image, int4 samples, int y) {
    let size = image.format.sampleBytes;
    uint4 bits;
    [unroll] for (int i = 0; i < 4; i++) bits[i] = loadOne(image.bytes, y * image.pitch + samples[i] * size, size);
    return bits;
}

// Stores the bits of a row's samples from `4 * column` on, as far as the row goes.
void storeFourBits(OutputImage image, int column, int y, uint4 bits) {
    let size = image.format.sampleBytes;
    let address = y * image.pitch + 4 * column * size;
    // Rows are packed, so aligned ones end with a whole four.
    if (image.format.rowAlignment >= 4 * size) {
        return storeWords(image.bytes, address, size, Packed.of(image.format, bits).words);
    }
    [unroll] for (int i = 0; i < 4; i++) {
        if (4 * column + i < image.rowSamples) storeOne(image.bytes, address + i * size, size, bits[i]);
    }
}

// Reads a column in each of `count` rows, which must be inside the image. `outside` is the border's constant.
Packed[MAX_COLUMN_ROWS] loadColumn<F : IFunc<int, int>>(InputImage image, int column, int count, uint outside,
                                                        F rowAt) {
    let format = image.format;
    let size = format.sampleBytes;
    Packed rows[MAX_COLUMN_ROWS];
    if (format.rowAlignment >= 4 * size && uint(column) < uint(image.rowSamples) / 4) {
        [unroll] for (int i = 0; i < count; i++) {
            rows[i].words = loadWords(image.bytes, rowAt(i) * image.pitch + 4 * column * size, size);
        }
        return rows;
    }
    int4 samples;
    bool4 areBlank;
    [unroll] for (int i = 0; i < 4; i++) {
        let place = pixelAndChannel(format, 4 * column + i);
        samples[i] = standIn(place.x, image.size.x) * format.channels + place.y;
        areBlank[i] = isBlank(place.x, image.size.x);
    }
    [unroll] for (int i = 0; i < count; i++) {
        rows[i] = Packed.of(format, select(areBlank, outside, gatherFour(image, samples, rowAt(i))));
    }
    return rows;
}
