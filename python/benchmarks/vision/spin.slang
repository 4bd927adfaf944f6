// Keeps the GPU busy for a time that depends only on `rounds`.
[numthreads(1, 1, 1)]
void spin(uniform uint rounds, uniform RWStructuredBuffer<uint> result) {
    uint state = result[0];
    for (uint i = 0; i < rounds; i++) state = state * state + i;
    result[0] = state;
}
