// Filters that join each pixel's neighbours by a weighted sum, or take the least or the greatest of them.

import border;
import tile;

enum Join { Sum, Least, Greatest }

[SpecializationConstant] const uint joinCode = 0;

// What changes nothing when it is joined. A constant border holds it.
float neutral() {
    let infinity = asfloat(0x7f800000);
    return Join(joinCode) == Join.Sum ? -0.0 : Join(joinCode) == Join.Least ? infinity : -infinity;
}

float join(float soFar, float weight, float value) {
    switch (Join(joinCode)) {
    case Join.Least: return min(soFar, value);
    case Join.Greatest: return max(soFar, value);
    default: return soFar + weight * value;
    }
}

// As `join`, but a weight of zero leaves the value out, even a NaN. A sum of integers needs no test for that.
float joinIfWeighted(float soFar, float weight, float value) {
    let needsTest = Join(joinCode) != Join.Sum || Format(inputFormat).isFloat;
    return needsTest && weight == 0 ? soFar : join(soFar, weight, value);
}

// The longest side of a neighbourhood that `small` takes.
static const int MAX_SMALL_TAPS = 7;

// Four to an element, since each element of a uniform array takes 16 bytes.
struct Weights {
    float4 fours[13];

    float at(int index) { return fours[index / 4][index % 4]; }
}

// Whether the weights are those of a mean, which stays in the range of its samples.
[SpecializationConstant] const bool isMean = false;
// Whether the output's 16 bits are those of signed integers.
[SpecializationConstant] const bool isSigned = false;

// A neighbourhood whose weights are the products of those `across` and those `down`.
[numthreads(TILE_COLUMNS, 1, 1)]
void separable(uint2 group: SV_GroupID, uint thread: SV_GroupIndex, uniform InputImage input,
               uniform OutputImage output, uniform Weights across, uniform Weights down) {
    let worker = Worker(group, thread);
    worker.begin(input, neutral(), resultRows, (Column rows) => {
        Column joined;
        [unroll] for (int row = 0; row < resultRows; row++) {
            joined[row] = neutral();
            [unroll] for (int tap = 0; tap < tapsDown; tap++) {
                [unroll] for (int i = 0; i < 4; i++) {
                    joined[row][i] = join(joined[row][i], down.at(tap), rows[row + tap][i]);
                }
            }
        }
        return joined;
    });
    worker.finish(output, isMean || isSigned || Join(joinCode) != Join.Sum, (uint row, uint column) => {
        let window = Window(row, column);
        Results results;
        [unroll] for (int i = 0; i < 4 * runColumns; i++) {
            results[i] = neutral();
            [unroll] for (int tap = 0; tap < tapsAcross; tap++) {
                results[i] = join(results[i], across.at(tap), window.samples[Window.place(i, tap)]);
            }
            if (isSigned) results[i] = clamp(results[i], -32768.0, 32767.0);
        }
        return results;
    });
}

// Any weights, row by row, for a neighbourhood that fits in a tile.
[numthreads(TILE_COLUMNS, 1, 1)]
void small(uint2 group: SV_GroupID, uint thread: SV_GroupIndex, uniform InputImage input, uniform OutputImage output,
           uniform Weights weights) {
    let worker = Worker(group, thread);
    worker.copy(input, neutral());
    worker.finish(output, Join(joinCode) != Join.Sum, (uint row, uint column) => {
        Results results;
        [unroll] for (int i = 0; i < 4 * runColumns; i++) results[i] = neutral();
        [unroll] for (int y = 0; y < tapsDown; y++) {
            let window = Window(row + y, column);
            [unroll] for (int x = 0; x < tapsAcross; x++) {
                let weight = weights.at(y * tapsAcross + x);
                [unroll] for (int i = 0; i < 4 * runColumns; i++) {
                    results[i] = joinIfWeighted(results[i], weight, window.samples[Window.place(i, x)]);
                }
            }
        }
        return results;
    });
}

// The same for a neighbourhood of any `size`, with a thread to each pixel and nothing shared.
[numthreads(32, 8, 1)]
void large(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output, uniform int2 size,
           uniform StructuredBuffer<float> weights) {
    let at = int2(thread);
    if (!output.contains(at)) return;
    let outside = input.format.decode(input.format.encode(neutral()));
    let first = at - size / 2;
    let isInside = all(first >= 0) && all(first + size <= input.size);
    float4 joined = neutral();
    for (int y = 0; y < size.y; y++) {
        for (int x = 0; x < size.x; x++) {
            let pixel = isInside ? input.load(first + int2(x, y)) : loadAnywhere(input, first + int2(x, y), outside);
            let weight = weights[y * size.x + x];
            [unroll] for (uint c = 0; c < input.format.channels; c++) {
                joined[c] = joinIfWeighted(joined[c], weight, pixel[c]);
            }
        }
    }
    output.store(at, joined);
}
