// Nothing here is left for the GPU to decide.

[SpecializationConstant] const int radius = 2;

int taps() { return radius > 0 ? 2 * radius + 1 : 1; }

[numthreads(32, 1, 1)]
void reverse(uint thread: SV_DispatchThreadID, uniform StructuredBuffer<float> from,
             uniform RWStructuredBuffer<float> to) {
    float window[16];
    [unroll] for (int at = 0; at < taps(); ++at) window[at] = from[thread + at];
    [unroll] for (int at = 0; at < taps(); ++at) {
        const float value = window[taps() - 1 - at];
        to[thread * taps() + at] = radius == 3 ? sqrt(value) : value;
    }
}

groupshared float cells[64];

[numthreads(32, 1, 1)]
void spread(uint thread: SV_GroupIndex, uniform int any) {
    cells[2 * thread + 1] = 1;
    cells[2 * thread + 2] = 2;
    cells[uint(any) % 64] = 3;
    cells[any % 64] = 4;
    cells[min(any, 63)] = 5;
}
