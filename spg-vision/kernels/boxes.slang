// Resizes parts of an image by any factor, pixel by pixel.

import image;
import sampling;

uint64_t mantissa(double number) { return bit_cast<uint64_t>(number) & ((1ull << 52) - 1) | 1ull << 52; }
int exponent(double number) { return int(bit_cast<uint64_t>(number) >> 52) - 1075; }

// The nearest double to the quotient of two positive ones. Vulkan's own may be a few steps off, as the remainder shows.
double quotient(double a, double b) {
    let rough = a / b;
    let shift = exponent(a) - exponent(b) - exponent(rough);
    let remainder = int64_t((mantissa(a) << shift) - mantissa(rough) * mantissa(b));
    let steps = floor(double(remainder) / double(mantissa(b)) + 0.5);
    return bit_cast<double>(bit_cast<int64_t>(rough) + int(steps));
}

// The source's pixels to one of the result's, rounded as OpenCV does. That decides the pixels on a boundary.
double stepOf(Stretch stretch) {
    return quotient(1, quotient(stretch.to, stretch.from));
}

// OpenCV's `area` where an axis grows: a pixel is blended only if it lies across two of the source's.
Taps straddled(Stretch stretch, int index) {
    let whole = int(index * stepOf(stretch));
    let end = (whole + 1) * quotient(stretch.to, stretch.from);
    let beyond = float(index + 1 - end);
    return Taps(whole, beyond <= 0 ? 0 : frac(beyond));
}

// The mean of what a pixel of the result covers.
float4 average<F : IFunc<float4, int2>>(Stretch across, Stretch down, int2 at, F pixelAt) {
    let left = across.start(at.x);
    let top = down.start(at.y);
    float4 sum = 0;
    for (int y = 0; y * down.to - top.y < down.from; y++) {
        float4 row = 0;
        for (int x = 0; x * across.to - left.y < across.from; x++) {
            let share = across.share(left.y, x);
            if (share > 0) row += share * pixelAt(int2(left.x + x, top.x + y));
        }
        let share = down.share(top.y, y);
        if (share > 0) sum += share * row;
    }
    return sum;
}

// The pixel `at` of a box, when that is resized `to` another size. Its edge pixels repeat outwards.
float4 resized(InputImage input, int2 corner, int2 from, int2 to, int2 at) {
    let across = Stretch(from.x, to.x);
    let down = Stretch(from.y, to.y);
    let pixelAt = (int2 tap) => input.load(corner + clamp(tap, 0, from - 1));
    switch (filter()) {
    case Filter.Nearest: return pixelAt(int2(int(at.x * stepOf(across)), int(at.y * stepOf(down))));
    case Filter.Area:
        if (all(from >= to)) return average(across, down, at, pixelAt);
        return blend(straddled(across, at.x), straddled(down, at.y), pixelAt, input.format.isFloat);
    default: return blend(across.centre(at.x), down.centre(at.y), pixelAt, input.format.isFloat);
    }
}

[numthreads(32, 8, 1)]
void whole(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output) {
    let at = int2(thread);
    if (output.contains(at)) output.store(at, resized(input, 0, input.size, output.size, at));
}

// The rows of a box that a thread makes, so that they share the work on their column.
static const int BOX_ROWS = 4;

// `output` holds an image of `height` rows for each box, one below another. A box is left, top, right and bottom.
// One that is empty, or is not among the first `count[0]` where that `isCounted`, gives zeros.
[numthreads(32, 4, 1)]
void boxes(uint3 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output, uniform int height,
           uniform StructuredBuffer<int4> boxes, uniform bool isCounted, uniform ByteAddressBuffer count) {
    let at = int2(thread.x, thread.y * BOX_ROWS);
    let to = int2(output.size.x, height);
    if (any(at >= to)) return;

    float4 pixels[BOX_ROWS] = {};
    if (!isCounted || thread.z < count.Load(0)) {
        let box = clamp(boxes[thread.z], 0, input.size.xyxy);
        if (all(box.xy < box.zw)) {
            [unroll] for (int i = 0; i < BOX_ROWS; i++) {
                pixels[i] = resized(input, box.xy, box.zw - box.xy, to, int2(at.x, min(at.y + i, height - 1)));
            }
        }
    }
    [unroll] for (int i = 0; i < BOX_ROWS; i++) {
        if (at.y + i < height) output.store(int2(at.x, thread.z * height + at.y + i), pixels[i]);
    }
}
