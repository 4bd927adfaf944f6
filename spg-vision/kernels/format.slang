// How an image holds its pixels, and how their samples become floats and back.

enum Sample { Uint8, Uint16, Float16, Float32 }

// An image's format in one number, as `Pixels::code` in Rust puts it together. It comes from a specialization
// constant, so every test of it is settled before the kernel runs.
enum Format : uint { Gray8 }

extension Format {
    uint field(uint first, uint bits) { return (uint(this) >> first) & ((1u << bits) - 1); }

    property Sample sample { get { return Sample(field(0, 2)); } }
    property uint channels { get { return field(2, 2) + 1; } }
    // Every row starts at a multiple of this many bytes.
    property uint rowAlignment { get { return 1u << field(4, 3); } }
    // Whether the width is a multiple of 4.
    property bool hasWholeFours { get { return field(7, 1) == 1; } }
    // How many neighbouring pixels a thread takes.
    property uint runLength { get { return hasWholeFours ? 4 : 1; } }

    property bool isFloat { get { return sample == Sample.Float16 || sample == Sample.Float32; } }
    property uint sampleBytes { get { return sample == Sample.Uint8 ? 1 : sample == Sample.Float32 ? 4 : 2; } }
    property uint pixelBytes { get { return channels * sampleBytes; } }
    // The value of white, and of an opaque alpha.
    property float white { get { return isFloat ? 1.0 : sample == Sample.Uint8 ? 255.0 : 65535.0; } }
    property uint whiteBits { get { return uint4(0xff, 0xffff, 0x3c00, 0x3f800000)[int(sample)]; } }

    float decode(uint bits) {
        switch (sample) {
        case Sample.Float32: return asfloat(bits);
        case Sample.Float16: return f16tof32(bits);
        default: return float(bits);
        }
    }

    uint encode(float value) {
        switch (sample) {
        case Sample.Float32: return asuint(value);
        case Sample.Float16: return f32tof16(value);
        default: return roundTo(value, white);
        }
    }

    float4 decode(uint4 bits) {
        float4 pixel = 0;
        [unroll] for (uint c = 0; c < channels; c++) pixel[c] = decode(bits[c]);
        return pixel;
    }

    uint4 encode(float4 pixel) {
        uint4 bits = 0;
        [unroll] for (uint c = 0; c < channels; c++) bits[c] = encode(pixel[c]);
        return bits;
    }
}

// Rounds half to even and saturates, as OpenCV does. NaN gives 0. `most` is at most 65535.
uint roundTo(float value, float most) {
    // From 2²³ on, floats are whole numbers, so the sum rounds. A GPU adds eight times as fast as it converts.
    return asuint(min(max(value, 0.0), most) + 8388608.0) & 0xffff;
}
