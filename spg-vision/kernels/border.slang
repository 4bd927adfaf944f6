// What lies past the edges of an image.

import image;

enum Border { Constant, Replicate, Reflect, Reflect101, Wrap }

[SpecializationConstant] const uint borderCode = 0;

Border border() { return Border(borderCode); }

// The index from 0 to `length - 1` that stands in for `index`. Under a constant border it is the nearest.
int standIn(int index, int length) {
    // How far it is from the start of the image, which lies between -1 and 0.
    let distance = uint(index < 0 ? -1 - index : index);
    switch (border()) {
    case Border.Reflect: {
        let phase = distance % uint(2 * length);
        return min(phase, 2 * length - 1 - phase);
    }
    case Border.Reflect101: {
        let period = uint(max(2 * length - 2, 1));
        let phase = uint(abs(index)) % period;
        return min(phase, period - phase);
    }
    case Border.Wrap: {
        let phase = int(distance % uint(length));
        return index < 0 ? length - 1 - phase : phase;
    }
    default: return clamp(index, 0, length - 1);
    }
}

// Whether the border's constant takes the place of what is at `index`.
bool isBlank(int index, int length) {
    return border() == Border.Constant && uint(index) >= uint(length);
}

// A pixel at any position. `outside` is the border's constant.
float4 loadAnywhere(InputImage image, int2 at, float4 outside) {
    let pixel = image.load(int2(standIn(at.x, image.size.x), standIn(at.y, image.size.y)));
    return isBlank(at.x, image.size.x) || isBlank(at.y, image.size.y) ? outside : pixel;
}
