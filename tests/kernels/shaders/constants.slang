[vk::constant_id(0)] const int THREADS = 2;
[vk::constant_id(1)] const float GAIN = 1.5;
[vk::constant_id(2)] const bool NEGATES = false;

groupshared float values[THREADS * 2];

uniform float offset;

[numthreads(THREADS, 1, 1)]
void reverse(uint lane: SV_GroupIndex, uniform RWStructuredBuffer<float> results) {
    values[2 * lane] = lane * GAIN + offset;
    GroupMemoryBarrierWithGroupSync();
    const float value = values[2 * (THREADS - 1 - lane)];
    results[lane] = NEGATES ? -value : value;
}
