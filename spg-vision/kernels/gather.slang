// Blends neighbours that are known to be inside an image.

import image;
import sampling;

// Two neighbouring pixels of three bytes each. They lie in at most three words, which is half as many loads.
float3[2] loadRgbPair(InputImage image, int2 at) {
    let address = image.address(at);
    let first = image.bytes.Load(address & ~3);
    let middle = image.bytes.Load((address & ~3) + 4);
    let last = image.bytes.Load((address + 5) & ~3);
    let words = uint2(wordAcross(first, middle, address), wordAcross(middle, last, address));
    float3 pair[2];
    [unroll] for (uint i = 0; i < 6; i++) pair[i / 3][i % 3] = bitfieldExtract(words[i / 4], i % 4 * 8, 8);
    return pair;
}

// The four bytes that start as far into `low` as `address` is into its word.
uint wordAcross(uint low, uint high, uint address) {
    return uint((uint64_t(high) << 32 | low) >> (address % 4 * 8));
}

bool hasRgbPairs(Format format) { return format.pixelBytes == 3 && format.rowAlignment >= 4; }

// The mean of `columns` by `rows` pixels, from `corner` on.
float4 meanInside(InputImage image, int2 corner, int columns, int rows) {
    let paired = hasRgbPairs(image.format) ? columns & ~1 : 0;
    float4 sum = -0.0;
    [unroll] for (int y = 0; y < rows; y++) {
        [unroll] for (int x = 0; x < paired; x += 2) {
            let pair = loadRgbPair(image, corner + int2(x, y));
            sum.rgb += pair[0] + pair[1];
        }
        [unroll] for (int x = paired; x < columns; x++) sum += image.load(corner + int2(x, y));
    }
    return sum * (1.0 / (columns * rows));
}

float4 blendInside(InputImage image, Taps x, Taps y) {
    if (filter() == Filter.Nearest || !hasRgbPairs(image.format)) return blend(x, y, (int2 at) => image.load(at));
    float3 sum = -0.0;
    [unroll] for (int j = 0; j < tapCount(); j++) {
        float3 row = -0.0;
        [unroll] for (int i = 0; i < tapCount(); i += 2) {
            let pair = loadRgbPair(image, int2(x.first + i, y.first + j));
            row = row + x.weights[i] * pair[0] + x.weights[i + 1] * pair[1];
        }
        sum += y.weights[j] * row;
    }
    return float4(sum, 0);
}
