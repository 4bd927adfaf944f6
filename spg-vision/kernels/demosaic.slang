// From a Bayer mosaic to RGB.

import image;

// The red pixel of the top left 2×2: 0 and 1 are in the first row, 2 and 3 in the second.
[SpecializationConstant] const int red = 0;

// The first two channels of the pixels around a thread's runs, of which it has one in each of ROWS rows.
struct Window<let REACH : int, let ROWS : int = 1> {
    int2 rows[ROWS + 2 * REACH][4 + 2 * REACH];

    __init(InputImage image, int2 at, int length) {
        rows = {};
        [unroll] for (int row = 0; row < ROWS + 2 * REACH; row++) {
            let y = mirrored(at.y, row - REACH, image.size.y);
            let run = image.loadRun(int2(at.x, y), length);
            [unroll] for (int i = 0; i < length; i++) rows[row][REACH + i] = int2(run[i].xy);
            [unroll] for (int i = 1; i <= REACH; i++) {
                let left = mirrored(at.x, -i, image.size.x);
                let right = mirrored(at.x, length - 1 + i, image.size.x);
                rows[row][REACH - i] = int2(image.loadBits(int2(left, y)).xy);
                rows[row][REACH + length - 1 + i] = int2(image.loadBits(int2(right, y)).xy);
            }
        }
    }

    // Positions count from the start of the first run.
    __subscript(int x, int y) -> int2 { get { return rows[REACH + y][REACH + x]; } }
}

// `step` pixels on from one that is inside. Past its edges the image is mirrored, which keeps each colour in its place.
int mirrored(int from, int step, int length) {
    if (step == 0) return from;
    if (step < 0) return abs(from + step);
    return max(min(from + step, 2 * (length - 1) - (from + step)), 0);
}

bool isRedRow(int y) { return (y & 1) == red / 2; }

// `x` is pixel `i` of a run. Its parity is known beforehand if the run is a four.
bool isRedColumn(int x, int i, int length) { return ((length == 4 ? i : x) & 1) == red % 2; }

// Each colour as the rounded mean of its nearest samples. `near` gives those around the pixel.
int3 interpolate<F : IFunc<int, int, int>>(F near, bool inRedRow, bool inRedColumn) {
    let own = near(0, 0);
    let across = near(-1, 0) + near(1, 0);
    let along = near(0, -1) + near(0, 1);
    let corners = near(-1, -1) + near(1, -1) + near(-1, 1) + near(1, 1);
    let isGreen = inRedRow != inRedColumn;
    let color = isGreen ? int3((across + 1) >> 1, own, (along + 1) >> 1)
                        : int3(own, (across + along + 2) >> 2, (corners + 2) >> 2);
    return inRedRow ? color : color.bgr;
}

Run bilinearRun(Window<1> window, int x, int length, bool inRedRow, uint alpha) {
    Run run = {};
    [unroll] for (int i = 0; i < length; i++) {
        let color = interpolate((int dx, int dy) => window[i + dx, dy].x, inRedRow, isRedColumn(x, i, length));
        run[i] = uint4(uint3(color), alpha);
    }
    return run;
}

// As in OpenCV, the outermost pixels are copies of their inner neighbours.
[numthreads(32, 8, 1)]
void bilinear(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    let at = output.runOf(thread);
    if (!output.contains(at)) return;
    let length = int(output.format.runLength);
    let inner = clamp(at, 1, input.size - 2);
    let from = int2(length == 4 ? at.x : inner.x, inner.y);
    let window = Window<1>(input, from, length);
    let alpha = output.format.whiteBits;
    // A wave lies in one row, so it takes one way, in which each pixel's colour is known.
    var run = isRedRow(from.y) ? bilinearRun(window, from.x, length, true, alpha)
                               : bilinearRun(window, from.x, length, false, alpha);
    if (length == 4) {
        run[0] = select(at.x == 0, run[1], run[0]);
        run[3] = select(at.x + 4 == output.size.x, run[2], run[3]);
    }
    output.storeRun(at, length, run);
}

// The green at a red or blue pixel, by Hamilton and Adams: from the direction in which the picture changes less.
int greenAt(Window<2, 2> window, int x, int y) {
    let twice = 2 * window[x, y].x;
    let before = int2(window[x - 1, y].x, window[x, y - 1].x);
    let after = int2(window[x + 1, y].x, window[x, y + 1].x);
    let curvature = twice - int2(window[x - 2, y].x + window[x + 2, y].x, window[x, y - 2].x + window[x, y + 2].x);
    let change = abs(after - before) + abs(curvature);
    let fourfold = 2 * (before + after) + curvature;
    // A tie takes the mean of both directions.
    let eightfold = select(change.x <= change.y, fourfold.x, fourfold.y)
                  + select(change.x < change.y, fourfold.x, fourfold.y);
    return (eightfold + 4) >> 3;
}

// The first step of the edge-aware method. It writes two channels: each pixel's own sample, and its green.
// A thread takes two rows, which share most of their neighbours.
[numthreads(32, 8, 1)]
void addGreen(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    let at = output.runOf(thread * uint2(1, 2));
    if (!output.contains(at)) return;
    let length = int(output.format.runLength);
    let white = int(output.format.whiteBits);
    let window = Window<2, 2>(input, at, length);
    Run runs[2] = {};
    [unroll] for (int row = 0; row < 2; row++) {
        [unroll] for (int i = 0; i < length; i++) {
            let own = window[i, row].x;
            let isGreen = isRedRow(row) != isRedColumn(at.x, i, length);
            runs[row][i] = uint4(own, isGreen ? own : clamp(greenAt(window, i, row), 0, white), 0, 0);
        }
    }
    output.storeRun(at, length, runs[0]);
    if (at.y + 1 < output.size.y) output.storeRun(at + int2(0, 1), length, runs[1]);
}

Run colorRun(Window<1> window, int x, int length, bool inRedRow, int white) {
    Run run = {};
    [unroll] for (int i = 0; i < length; i++) {
        let aboveGreen = (int dx, int dy) => window[i + dx, dy].x - window[i + dx, dy].y;
        let above = interpolate(aboveGreen, inRedRow, isRedColumn(x, i, length));
        let green = window[i, 0].y;
        run[i] = uint4(clamp(green + above.r, 0, white), green, clamp(green + above.b, 0, white), white);
    }
    return run;
}

// Its second step. Red and blue have the same edges as green, so their differences from it are smooth.
[numthreads(32, 8, 1)]
void addRedAndBlue(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    let at = output.runOf(thread);
    if (!output.contains(at)) return;
    let length = int(output.format.runLength);
    let white = int(output.format.whiteBits);
    let window = Window<1>(input, at, length);
    let run = isRedRow(at.y) ? colorRun(window, at.x, length, true, white)
                             : colorRun(window, at.x, length, false, white);
    output.storeRun(at, length, run);
}
