StructuredBuffer<float> input;
RWStructuredBuffer<float> output;

[shader("compute")] [numthreads(8, 1, 1)]
void scale(uint i: SV_DispatchThreadID, uniform uint count) {
    if (i < count) output[i] = 2 * input[i];
}
