// Goes through all the pixels of an image. A thread takes the runs of ROWS rows, one below the other.

import image;

static const int GROUP_WIDTH = 32;
static const int GROUP_HEIGHT = 8;
static const int GROUP_THREADS = GROUP_WIDTH * GROUP_HEIGHT;
static const int ROWS = 16;
// So many rows are loaded before any is used, which keeps the memory busy.
static const int ROWS_AT_ONCE = 4;

interface ITally {
    [mutating] void add(Run run, Format format);
}

void tallyRows<T : ITally>(inout T tally, InputImage input, uint2 thread) {
    let length = input.format.runLength;
    let x = int(thread.x * length);
    if (x >= input.size.x) return;
    for (int turn = 0; turn < ROWS / ROWS_AT_ONCE; turn++) {
        let top = int(thread.y) * ROWS + turn * ROWS_AT_ONCE;
        Run runs[ROWS_AT_ONCE];
        [unroll] for (int row = 0; row < ROWS_AT_ONCE; row++) {
            runs[row] = input.loadRun(int2(x, min(top + row, input.size.y - 1)), length);
        }
        [unroll] for (int row = 0; row < ROWS_AT_ONCE; row++) {
            if (top + row < input.size.y) tally.add(runs[row], input.format);
        }
    }
}
