// Reads an image between its pixels, whose centres are at whole numbers.
// A texture unit would blend with only 8 bits of the fraction, so this does it in code.

enum Filter { Nearest, Linear, Cubic, Area }

[SpecializationConstant] const uint filterCode = 1;

Filter filter() { return Filter(filterCode); }

// The pixels that the filter blends along each axis.
int tapCount() { return filter() == Filter.Nearest ? 1 : filter() == Filter.Cubic ? 4 : 2; }

// Neighbours along one axis, and the share of each.
struct Taps {
    int first;
    float4 weights;

    // Around the position `whole + fraction`.
    __init(int whole, float fraction) {
        if (filter() == Filter.Cubic) {
            first = whole - 1;
            weights = float4(farCubic(fraction), nearCubic(fraction), nearCubic(1 - fraction), farCubic(1 - fraction));
        } else {
            first = whole;
            weights = float4(1 - fraction, fraction, 0, 0);
        }
    }

    __init(float position) {
        let whole = int(filter() == Filter.Nearest ? round(position) : floor(position));
        this = Taps(whole, position - whole);
    }

    // Whether none of them is among the first `length` pixels.
    bool miss(int length) { return first >= length || first + tapCount() <= 0; }
}

// Keys' cubic with OpenCV's slope, at the distances `t` and `1 + t`.
static const float SLOPE = -0.75;
float nearCubic(float t) { return ((SLOPE + 2) * t - (SLOPE + 3)) * t * t + 1; }
float farCubic(float t) { return SLOPE * t * (1 - t) * (1 - t); }

// Blends the pixels where the taps of both axes cross. With `skipsZero`, a weight of zero leaves even a NaN out.
float4 blend<F : IFunc<float4, int2>>(Taps x, Taps y, F pixelAt, bool skipsZero = false) {
    if (filter() == Filter.Nearest) return pixelAt(int2(x.first, y.first));
    float4 sum = -0.0;
    [unroll] for (int j = 0; j < tapCount(); j++) {
        float4 row = -0.0;
        [unroll] for (int i = 0; i < tapCount(); i++) {
            let pixel = pixelAt(int2(x.first + i, y.first + j));
            if (!skipsZero || x.weights[i] != 0) row += x.weights[i] * pixel;
        }
        if (!skipsZero || y.weights[j] != 0) sum += y.weights[j] * row;
    }
    return sum;
}

// One axis of a resize, from one number of pixels to another. Each is at most 2²⁰.
struct Stretch {
    int from;
    int to;

    // Where the centre of the result's pixel `index` lies in the source: at `(index + 0.5) * from / to - 0.5`.
    Taps centre(int index) {
        let place = divide((2 * index + 1) * from - to, 2 * to, (index + 0.5) * (float(from) / to));
        return Taps(place.x, place.y * (0.5 / to));
    }

    // The source's pixel in which the result's pixel `index` starts, and how far into it, in parts of `to`.
    int2 start(int index) { return divide(index * from, to, index * (float(from) / to) + 0.5); }

    // The share in a result's pixel of the source's pixel `tap`, counted from the one that it starts `inset` into.
    float share(int inset, int tap) {
        let overlap = min((tap + 1) * to - inset, from) - max(tap * to - inset, 0);
        // OpenCV leaves out slivers.
        return overlap > int(to * 0.001) ? float(overlap) / from : 0;
    }
}

// A quotient and its remainder, from an `estimate` that is about a half too high.
// A float is too coarse for the fraction. The remainder is exact, even where the numerator has overflowed.
int2 divide(int numerator, int denominator, float estimate) {
    let rest = numerator - int(estimate) * denominator;
    return rest < 0 ? int2(int(estimate) - 1, rest + denominator) : int2(int(estimate), rest);
}
