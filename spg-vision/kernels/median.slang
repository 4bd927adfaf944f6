// The median of 3×3 or 5×5 neighbours, by exchanges alone.
//
// Once the columns of a square are sorted, and then its rows, only the values near its rising diagonal can be the
// median. The compiler drops the half of each exchange that nothing uses.

import tile;

// A row, a column or a diagonal of the square.
typealias Line = float[5];

void order(inout float low, inout float high) {
    let least = min(low, high);
    high = max(low, high);
    low = least;
}

// Sorts the first `tapsDown` values, with the fewest exchanges that can.
Line sorted(Line line) {
    order(line[0], line[1]);
    if (tapsDown == 3) {
        order(line[1], line[2]);
        order(line[0], line[1]);
        return line;
    }
    order(line[3], line[4]);
    order(line[2], line[4]);
    order(line[2], line[3]);
    order(line[0], line[3]);
    order(line[0], line[2]);
    order(line[1], line[4]);
    order(line[1], line[3]);
    order(line[1], line[2]);
    return line;
}

float middleOfThree(float a, float b, float c) { return max(min(a, b), min(max(a, b), c)); }

// `square` has sorted rows and columns.
float middle(Line square[5]) {
    if (tapsDown == 3) return middleOfThree(square[0][2], square[1][1], square[2][0]);
    let above = max(max(square[0][3], square[1][2]), max(square[2][1], square[3][0]));
    let below = min(min(square[1][4], square[2][3]), min(square[3][2], square[4][1]));
    let diagonal = sorted({ square[0][4], square[1][3], square[2][2], square[3][1], square[4][0] });
    return middleOfThree(above, diagonal[2], below);
}

[numthreads(TILE_COLUMNS, 1, 1)]
void median(uint2 group: SV_GroupID, uint thread: SV_GroupIndex, uniform InputImage input, uniform OutputImage output) {
    let worker = Worker(group, thread);
    worker.copy(input, 0);
    worker.finish(output, true, (uint row, uint column) => {
        Window windows[5];
        [unroll] for (int y = 0; y < tapsDown; y++) windows[y] = Window(row + y, column);

        // Neighbouring squares share their columns, so each is sorted once.
        let last = Window.place(4 * runColumns - 1, tapsAcross - 1);
        [unroll] for (int place = Window.place(0, 0); place <= last; place++) {
            Line line;
            [unroll] for (int y = 0; y < tapsDown; y++) line[y] = windows[y].samples[place];
            line = sorted(line);
            [unroll] for (int y = 0; y < tapsDown; y++) windows[y].samples[place] = line[y];
        }

        Results results;
        [unroll] for (int i = 0; i < 4 * runColumns; i++) {
            Line square[5];
            [unroll] for (int y = 0; y < tapsDown; y++) {
                [unroll] for (int x = 0; x < tapsAcross; x++) square[y][x] = windows[y].samples[Window.place(i, x)];
                square[y] = sorted(square[y]);
            }
            results[i] = middle(square);
        }
        return results;
    });
}
