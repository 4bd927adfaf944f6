// The frame of a filter that looks at each pixel's neighbours. A group works out one tile of the result:
//
// 1. Each thread reads one column of four samples, from above the tile to below it, and puts it in `tile`.
// 2. Each thread takes runs along the rows of `tile`, whose results have most of their neighbours in common.
//
// A sample's neighbour along a row is `channels` samples away, so the number of channels makes no other difference.

__exported import columns;
__exported import image;
import border;
import samples;

static const int TILE_COLUMNS = 96;
static const int TILE_ROWS = 16;
static const int MAX_TAPS = 33;

// The sides of the neighbourhood. The pixel itself is at half of each.
[SpecializationConstant] const int tapsAcross = 3;
[SpecializationConstant] const int tapsDown = 3;
// The columns and the rows of the result that a group makes, and the columns of a run. `Tiling` in Rust chooses them.
[SpecializationConstant] const int resultColumns = 92;
[SpecializationConstant] const int resultRows = 12;
[SpecializationConstant] const int runColumns = 1;

// The odd length puts neighbouring rows in different banks.
groupshared float4 tile[TILE_ROWS][TILE_COLUMNS + 1];
groupshared int sourceRows[TILE_ROWS + MAX_TAPS - 1];

// The columns that the taps reach on each side.
int margin() { return (tapsAcross / 2 * int(Format(inputFormat).channels) + 3) / 4; }

// The rows of one column, from the top.
typealias Column = float4[MAX_COLUMN_ROWS];
// The samples of a run, in order.
typealias Results = float[16];

// What one row of `tile` holds around a run.
struct Window {
    float samples[16 + 4 * (MAX_TAPS - 1)];

    __init(uint row, uint column) {
        [unroll] for (int i = 0; i < runColumns + 2 * margin(); i++) {
            let four = tile[row][column + i];
            [unroll] for (int lane = 0; lane < 4; lane++) samples[4 * i + lane] = four[lane];
        }
    }

    // Where a tap of one of the run's samples is.
    static int place(int sample, int tap) {
        return 4 * margin() + sample + (tap - tapsAcross / 2) * int(Format(inputFormat).channels);
    }
}

// A thread's place in the work.
struct Worker {
    uint2 group;
    uint thread;

    int2 corner() { return int2(group) * int2(resultColumns, resultRows); }

    // Step 1. `filtered` turns the column's `resultRows + tapsDown - 1` rows into the first `kept` rows of `tile`.
    void begin<F : IFunc<Column, Column>>(InputImage input, float outside, int kept, F filtered) {
        let count = resultRows + tapsDown - 1;
        let top = corner().y - tapsDown / 2;
        if (thread < count) sourceRows[thread] = standIn(top + int(thread), input.size.y);
        GroupMemoryBarrierWithGroupSync();

        let column = corner().x - margin() + int(thread);
        if (thread >= resultColumns + 2 * margin() || 4 * (column - margin()) >= input.rowSamples) return;
        let blank = input.format.encode(outside);
        let packed = loadColumn(input, column, count, blank, (int i) => sourceRows[i]);
        Column rows;
        [unroll] for (int i = 0; i < count; i++) {
            rows[i] = isBlank(top + i, input.size.y) ? input.format.decode(blank) : packed[i].decode(input.format);
        }
        rows = filtered(rows);
        [unroll] for (int i = 0; i < kept; i++) tile[i][thread] = rows[i];
    }

    // Step 1, for a filter that takes the rows as they are.
    void copy(InputImage input, float outside) {
        begin(input, outside, resultRows + tapsDown - 1, (Column rows) => rows);
    }

    // Step 2. `resultsAt` gets a run's row and the first column of its window.
    // Results that are `inRange` of the output's samples are not saturated.
    void finish<F : IFunc<Results, uint, uint>>(OutputImage output, bool inRange, F resultsAt) {
        GroupMemoryBarrierWithGroupSync();
        // Neighbouring threads take as many rows as a run has columns, so they read different banks.
        let band = uint(runColumns);
        let runs = uint(resultColumns / runColumns);
        for (uint next = thread; next < runs * resultRows; next += TILE_COLUMNS) {
            // This shows the compiler that no index can leave `tile`.
            let run = min(next, runs * resultRows - 1);
            let row = run / (band * runs) * band + run % band;
            let column = run / band % runs * runColumns;
            let at = corner() + int2(column, row);
            if (4 * at.x >= output.rowSamples || at.y >= output.size.y) continue;
            storeResults(output, at, resultsAt(row, column), inRange);
        }
    }
}

// A run is one column, or else 16 bytes.
void storeResults(OutputImage output, int2 at, Results results, bool inRange) {
    let format = output.format;
    uint4 words = 0;
    [unroll] for (int i = 0; i < runColumns; i++) {
        let four = float4(results[4 * i], results[4 * i + 1], results[4 * i + 2], results[4 * i + 3]);
        let bits = encodeFour(format, four, inRange);
        if (runColumns == 1) return storeFourBits(output, at.x, at.y, bits);
        let packed = Packed.of(format, bits);
        [unroll] for (uint word = 0; word < format.sampleBytes; word++) {
            words[i * format.sampleBytes + word] = packed.words[word];
        }
    }
    storeWords(output.bytes, at.y * output.pitch + 4 * at.x * format.sampleBytes, 4, words);
}
