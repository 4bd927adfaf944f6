// The quick ways to resize an image. `boxes.slang` takes any factor, more simply and more slowly.

import columns;
import gather;
import image;
import sampling;

// A group has a thread for each column of the source that a tile may span. The first of them write the result.
static const int SPAN_COLUMNS = 160;
static const int WRITERS = 128;
// The most rows of a tile, and the most taps along an axis.
static const int BAND_ROWS = 8;
static const int MAX_RESIZE_TAPS = 8;

[SpecializationConstant] const int tapsAcross = 2;
[SpecializationConstant] const int tapsDown = 2;
// The columns of four samples and the rows in a tile of the result.
[SpecializationConstant] const uint resultColumns = 128;
[SpecializationConstant] const uint resultRows = 8;

// The source's pixels that make one of the result's, along one axis.
struct Sources {
    int first;
    float weights[MAX_RESIZE_TAPS];

    __init(Stretch stretch, int index, int count) {
        if (filter() == Filter.Area) {
            let start = stretch.start(index);
            first = start.x;
            [unroll] for (int tap = 0; tap < count; tap++) weights[tap] = stretch.share(start.y, tap);
        } else {
            let taps = stretch.centre(index);
            first = taps.first;
            [unroll] for (int tap = 0; tap < count; tap++) weights[tap] = taps.weights[tap];
        }
    }
}

// Each row of the tile, blended down the source's columns.
groupshared float band[BAND_ROWS][4 * SPAN_COLUMNS + SPAN_COLUMNS / 8];
groupshared int sourceRows[MAX_COLUMN_ROWS];
groupshared float rowWeights[MAX_COLUMN_ROWS];

// Where `band` keeps a sample. A gap after every 32 spreads even strides over the banks.
uint slot(uint sample) {
    let within = min(sample, 4 * SPAN_COLUMNS - 1);
    return within + within / 32;
}

// A weight of zero leaves even a NaN out.
float weighted(float sum, float weight, float value) {
    return Format(inputFormat).isFloat && weight == 0 ? sum : sum + weight * value;
}

void blendDown(InputImage input, int firstColumn, uint column) {
    let rows = loadColumn(input, firstColumn + column, resultRows * tapsDown, 0, (int i) => sourceRows[i]);
    let first = slot(4 * column);
    [unroll] for (int row = 0; row < resultRows; row++) {
        float4 sum = -0.0;
        [unroll] for (int tap = row * tapsDown; tap < (row + 1) * tapsDown; tap++) {
            let four = rows[tap].decode(input.format);
            [unroll] for (int i = 0; i < 4; i++) sum[i] = weighted(sum[i], rowWeights[tap], four[i]);
        }
        [unroll] for (int i = 0; i < 4; i++) band[row][first + i] = sum[i];
    }
}

// By a modest factor, one tile to a group: first down its columns, and then along its rows.
[numthreads(SPAN_COLUMNS, 1, 1)]
void resize(uint2 group: SV_GroupID, uint thread: SV_GroupIndex, uniform InputImage input, uniform OutputImage output) {
    let format = input.format;
    let channels = int(format.channels);
    let across = Stretch(input.size.x, output.size.x);
    let down = Stretch(input.size.y, output.size.y);
    let corner = int2(group * uint2(resultColumns, resultRows));

    if (thread < resultRows) {
        let rows = Sources(down, corner.y + thread, tapsDown);
        [unroll] for (int tap = 0; tap < tapsDown; tap++) {
            sourceRows[thread * tapsDown + tap] = clamp(rows.first + tap, 0, input.size.y - 1);
            rowWeights[thread * tapsDown + tap] = rows.weights[tap];
        }
    }
    let lastSample = min(4 * (corner.x + int(resultColumns)), output.rowSamples) - 1;
    let firstColumn = (Sources(across, uint(4 * corner.x) / format.channels, 0).first * channels) >> 2;
    let lastColumn = ((Sources(across, uint(lastSample) / format.channels, 0).first + tapsAcross) * channels - 1) >> 2;
    GroupMemoryBarrierWithGroupSync();

    if (thread <= lastColumn - firstColumn) blendDown(input, firstColumn, thread);
    GroupMemoryBarrierWithGroupSync();

    // A thread keeps to one column, so that it works out its taps once.
    let column = corner.x + int(thread % resultColumns);
    if (thread >= WRITERS || 4 * column >= output.rowSamples) return;
    let rowCount = resultRows * resultColumns / WRITERS;
    let firstRow = thread % WRITERS / resultColumns * rowCount;
    float4 sums[BAND_ROWS];
    [unroll] for (int i = 0; i < 4; i++) {
        let sample = uint(min(4 * column + i, lastSample));
        let pixels = Sources(across, sample / format.channels, tapsAcross);
        let first = pixels.first * channels + int(sample % format.channels) - 4 * firstColumn;
        [unroll] for (int row = 0; row < rowCount; row++) sums[row][i] = -0.0;
        [unroll] for (int tap = 0; tap < tapsAcross; tap++) {
            let place = slot(first + tap * channels);
            [unroll] for (uint row = 0; row < rowCount; row++) {
                sums[row][i] = weighted(sums[row][i], pixels.weights[tap], band[firstRow + row][place]);
            }
        }
    }
    [unroll] for (uint row = 0; row < rowCount; row++) {
        let y = corner.y + int(firstRow + row);
        let bits = encodeFour(format, sums[row], filter() != Filter.Cubic);
        if (y < output.size.y) storeFourBits(output, column, y, bits);
    }
}

// The rows that a thread of `shrink` makes. It has one column, so that a wave reads pixels that lie close together.
static const int SHRINK_ROWS = 2;

// Linearly to fewer pixels along both axes, or by the mean of whole pixels. No tap lies outside, and few are shared.
[numthreads(64, 4, 1)]
void shrink(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    let first = int2(thread.x, thread.y * SHRINK_ROWS);
    if (!output.contains(first)) return;
    let across = Stretch(input.size.x, output.size.x).centre(first.x);
    let down = Stretch(input.size.y, output.size.y);
    float4 pixels[SHRINK_ROWS];
    [unroll] for (int i = 0; i < SHRINK_ROWS; i++) {
        let y = min(first.y + i, output.size.y - 1);
        if (filter() == Filter.Area) {
            pixels[i] = meanInside(input, int2(first.x * tapsAcross, y * tapsDown), tapsAcross, tapsDown);
        } else {
            pixels[i] = blendInside(input, across, down.centre(y));
        }
    }
    [unroll] for (int i = 0; i < SHRINK_ROWS; i++) {
        if (first.y + i < output.size.y) output.store(first + int2(0, i), pixels[i]);
    }
}
