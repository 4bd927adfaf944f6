RWStructuredBuffer<Atomic<float>> sums;
RWStructuredBuffer<Atomic<uint64_t>> wide;
RWStructuredBuffer<Atomic<uint>> plain;
groupshared Atomic<float> partial;

[numthreads(8, 1, 1)]
void main() {
    sums[0].add(partial.add(1));
    wide[0].add(plain[0].add(1));
}
