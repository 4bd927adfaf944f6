// From frames to a model's input, in one step: colour, size, padding, normalisation and layout.

import image;
import sampling;
import yuv;

[SpecializationConstant] const bool isYuv = false;
[SpecializationConstant] const bool swapsRedBlue = false;
// With more than one, each channel is an image of its own, below the one before.
[SpecializationConstant] const uint planes = 1;

// A source image, and where it goes in the model's input.
struct Picture {
    int2 sourceSize;
    int2 size;
    int2 offset;
}

// One of the input's images, which start at the row `top`.
struct Source {
    InputImage input;
    int top;
    int2 size;
    YuvToRgb weights;

    float4 load(int2 at) {
        let inside = clamp(at, 0, size - 1);
        if (!isYuv) return input.load(int2(inside.x, top + inside.y));
        return float4(weights.apply(YuvFrame(input, top, size.y).load(inside, 1)[0]), 0);
    }
}

// `thread.z` counts images. Each has `sourceRows` rows of the input, and `height` rows of each plane of the output.
[numthreads(32, 8, 1)]
void letterbox(uint3 thread: SV_DispatchThreadID, uniform InputImage input, uniform OutputImage output,
               uniform Picture picture, uniform YuvToRgb weights, uniform int sourceRows, uniform int height,
               uniform int first, uniform float pad, uniform float3 gain, uniform float3 bias) {
    let at = output.runOf(thread.xy);
    if (at.x >= output.size.x || at.y >= height) return;
    let length = output.format.runLength;
    let source = Source(input, int(thread.z) * sourceRows, picture.sourceSize, weights);
    let inPicture = at - picture.offset;

    float3 colors[4] = { float3(pad), float3(pad), float3(pad), float3(pad) };
    if (inPicture.y >= 0 && inPicture.y < picture.size.y) {
        let rows = Stretch(source.size.y, picture.size.y).centre(inPicture.y);
        [unroll] for (int i = 0; i < length; i++) {
            let x = clamp(inPicture.x + i, 0, picture.size.x - 1);
            let columns = Stretch(source.size.x, picture.size.x).centre(x);
            let color = blend(columns, rows, (int2 tap) => source.load(tap));
            colors[i] = select(x == inPicture.x + i, swapsRedBlue ? color.bgr : color.rgb, pad);
        }
    }
    [unroll] for (uint plane = 0; plane < planes; plane++) {
        Run run = {};
        [unroll] for (uint i = 0; i < length; i++) {
            let normalized = colors[i] * gain + bias;
            run[i] = output.format.encode(planes == 1 ? float4(normalized, 0) : float4(normalized[plane]));
        }
        output.storeRun(int2(at.x, ((first + thread.z) * planes + plane) * height + at.y), length, run);
    }
}
