// Goes through all the pixels of an image. A thread takes the runs of ROWS rows, one below the other.

import image;

static const int GROUP_WIDTH = 32;
static const int GROUP_HEIGHT = 8;
static const int GROUP_THREADS = GROUP_WIDTH * GROUP_HEIGHT;
static const int ROWS = 16;

interface ITally {
    [mutating] void add(Run run, Format format);
}

void tallyRows<T : ITally>(inout T tally, InputImage input, uint2 thread) {
    let length = input.format.runLength;
    let x = int(thread.x * length);
    if (x >= input.size.x) return;
    // So many rows are loaded before any is used, which keeps the memory busy.
    let atOnce = input.format.pixelBytes <= 2 ? 8 : 4;
    for (int turn = 0; turn < ROWS / atOnce; turn++) {
        let top = int(thread.y) * ROWS + turn * atOnce;
        Run runs[8];
        [unroll] for (int row = 0; row < atOnce; row++) {
            runs[row] = input.loadRun(int2(x, min(top + row, input.size.y - 1)), length);
        }
        [unroll] for (int row = 0; row < atOnce; row++) {
            if (top + row < input.size.y) tally.add(runs[row], input.format);
        }
    }
}
