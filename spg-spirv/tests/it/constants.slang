// Nothing here is left for the GPU to decide.

[SpecializationConstant] const int radius = 2;

int taps() { return radius > 0 ? 2 * radius + 1 : 1; }

[numthreads(32, 1, 1)]
void reverse(uint thread: SV_DispatchThreadID, uniform StructuredBuffer<float> from, uniform RWStructuredBuffer<float> to) {
    float window[16];
    [unroll] for (int at = 0; at < taps(); ++at) window[at] = from[thread + at];
    [unroll] for (int at = 0; at < taps(); ++at) {
        const float value = window[taps() - 1 - at];
        to[thread * taps() + at] = radius == 3 ? sqrt(value) : value;
    }
}
