// The steps from a sensor's numbers to a picture. Each is pointwise, so neighbouring ones become one kernel.

import image;
import samples;

// The bits of a pixel in a MIPI frame: 10 or 12.
[SpecializationConstant] const uint depth = 10;
[SpecializationConstant] const uint tableChannels = 1;
// Whether the table holds `int`s, and not the output's own samples.
[SpecializationConstant] const bool isTableOfInts = false;

// A group of pixels has a byte for the high bits of each, and then one for the low bits of all, the first lowest.
[numthreads(32, 8, 1)]
void unpackMipi(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    let at = output.runOf(thread);
    if (!output.contains(at)) return;
    let length = output.format.runLength;
    let lowBits = depth - 8;
    let groupPixels = 8 / lowBits;
    Run run = {};
    [unroll] for (uint i = 0; i < length; i++) {
        // A four is whole groups, so its places in them are known beforehand.
        let place = (length == 4 ? i : uint(at.x)) % groupPixels;
        let group = (uint(at.x) / groupPixels + i / groupPixels) * (groupPixels + 1);
        let high = input.loadBits(int2(group + place, at.y)).x;
        let low = input.loadBits(int2(group + groupPixels, at.y)).x >> (place * lowBits);
        run[i].x = high << lowBits | low & ((1u << lowBits) - 1);
    }
    output.storeRun(at, length, run);
}

// In a colour image, each channel has its own number. In a mosaic, each pixel of the 2×2 has.
float4 numbersAt(float4 numbers, Format format, int2 at) {
    if (format.channels > 1) return numbers;
    let row = select((at.y & 1) == 0, numbers.xy, numbers.zw);
    return float4(select((at.x & 1) == 0, row.x, row.y));
}

// The black level, and the white balance.
[numthreads(32, 8, 1)]
void levels(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
            uniform float4 black, uniform float4 gain) {
    let format = input.format;
    output.mapBits(thread, input, (uint4 bits, int2 at) =>
        format.encode((format.decode(bits) - numbersAt(black, format, at)) * numbersAt(gain, format, at)));
}

[numthreads(32, 8, 1)]
void colorMatrix(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
                 uniform float3x3 matrix) {
    output.map(thread, input, (float4 pixel) => float4(mul(matrix, pixel.rgb), pixel.a));
}

// Applies a curve over 0 to 1 to a pixel's colours, and keeps its alpha.
float4 curved<F : IFunc<float, float>>(float4 pixel, Format format, F curve) {
    [unroll] for (uint c = 0; c < min(format.channels, 3); c++) {
        pixel[c] = curve(pixel[c] * (1 / format.white)) * format.white;
    }
    return pixel;
}

float encodeSrgb(float light) {
    return select(light > 0.0031308, 1.055 * pow(light, 1 / 2.4) - 0.055, 12.92 * light);
}

float decodeSrgb(float code) {
    return select(code > 0.04045, pow((code + 0.055) * (1 / 1.055), 2.4), code * (1 / 12.92));
}

[numthreads(32, 8, 1)]
void linearToSrgb(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    output.map(thread, input, (float4 pixel) => curved(pixel, input.format, (float light) => encodeSrgb(light)));
}

[numthreads(32, 8, 1)]
void srgbToLinear(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    output.map(thread, input, (float4 pixel) => curved(pixel, input.format, (float code) => decodeSrgb(code)));
}

// One channel of the input, or one column of the table, serves for every channel of the output.
uint4 lookedUp(uint4 pixel, Format from, Format to, ByteAddressBuffer table, uint lastRow) {
    uint4 result = 0;
    [unroll] for (uint c = 0; c < to.channels; c++) {
        let row = min(pixel[c % from.channels], lastRow);
        let entry = row * tableChannels + c % tableChannels;
        if (isTableOfInts) result[c] = clamp(table.Load<int>(4 * entry), 0, int(to.whiteBits));
        else result[c] = loadOne(table, entry * to.sampleBytes, to.sampleBytes);
    }
    return result;
}

[numthreads(32, 8, 1)]
void lookUp(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
            uniform ByteAddressBuffer table, uniform uint lastRow) {
    let to = output.format;
    output.mapBits(thread, input, (uint4 pixel, int2 at) => lookedUp(pixel, input.format, to, table, lastRow));
}
