// The images that kernels read and write, of any format.
//
// A pixel is a `float4` in its samples' own range, such as 0 to 255, with 0 for the channels that it lacks.
// Stores round half to even and saturate. Only `fill` and the maps test that a position is inside the image.

__exported import format;
import samples;

[SpecializationConstant] const uint inputFormat = 0;
[SpecializationConstant] const uint outputFormat = 0;

// Four pixels of a row, from a multiple of 4 on.
typealias Four = float4[4];
// The stored bits of a run, which is one pixel or such a four.
typealias Run = uint4[4];

struct InputImage {
    ByteAddressBuffer bytes;
    int2 size;
    // The bytes from the start of one row to the start of the next.
    uint pitch;

    property Format format { get { return Format(inputFormat); } }
    property int rowSamples { get { return size.x * format.channels; } }

    bool contains(int2 at) { return all(uint2(at) < uint2(size)); }
    uint address(int2 at) { return at.y * pitch + at.x * format.pixelBytes; }

    float4 load(int2 at) { return format.decode(loadBits(at)); }

    // A pixel as it is stored, which keeps a NaN's bits.
    uint4 loadBits(int2 at) { return loadRun(at, 1)[0]; }

    Run loadRun(int2 at, uint length) {
        let channels = format.channels;
        let samples = loadSamples(bytes, address(at), format, length * channels);
        Run run = {};
        [unroll] for (uint i = 0; i < length * channels; i++) run[i / channels][i % channels] = samples[i];
        return run;
    }
}

struct OutputImage {
    RWByteAddressBuffer bytes;
    int2 size;
    // The bytes from the start of one row to the start of the next.
    uint pitch;

    property Format format { get { return Format(outputFormat); } }
    property int rowSamples { get { return size.x * format.channels; } }

    bool contains(int2 at) { return all(at < size); }
    uint address(int2 at) { return at.y * pitch + at.x * format.pixelBytes; }

    // Where a thread's run of pixels starts.
    int2 runOf(uint2 thread) { return int2(thread.x * format.runLength, thread.y); }

    // Sets each pixel of a thread's run to `pixelAt` its position.
    void fill<F : IFunc<float4, int2>>(uint2 thread, F pixelAt) {
        let at = runOf(thread);
        if (!contains(at)) return;
        Run run = {};
        [unroll] for (int i = 0; i < format.runLength; i++) run[i] = format.encode(pixelAt(at + int2(i, 0)));
        storeRun(at, format.runLength, run);
    }

    // Sets each pixel of a thread's run to `change` of the same pixel of `input`.
    void map<F : IFunc<float4, float4>>(uint2 thread, InputImage input, F change) {
        mapBits(thread, input, (uint4 bits, int2 at) => Format(outputFormat).encode(change(input.format.decode(bits))));
    }

    // The same for pixels as they are stored. `change` also gets the position.
    void mapBits<F : IFunc<uint4, uint4, int2>>(uint2 thread, InputImage input, F change) {
        let at = runOf(thread);
        if (!contains(at)) return;
        var run = input.loadRun(at, format.runLength);
        [unroll] for (int i = 0; i < format.runLength; i++) run[i] = change(run[i], at + int2(i, 0));
        storeRun(at, format.runLength, run);
    }

    void store(int2 at, float4 pixel) { storeRun(at, 1, { format.encode(pixel) }); }

    void storeRun(int2 at, uint length, Run run) {
        let channels = format.channels;
        Samples samples = {};
        [unroll] for (uint i = 0; i < length * channels; i++) samples[i] = run[i / channels][i % channels];
        storeSamples(bytes, address(at), format, length * channels, samples);
    }

    void storeFour(int2 at, Four pixels) {
        Run run;
        [unroll] for (int i = 0; i < 4; i++) run[i] = format.encode(pixels[i]);
        storeRun(at, 4, run);
    }
}
