import shared;

struct Flags { bool a, b; uint c; }
struct Empty {}
struct AroundEmpty { int before; Empty nothing; int after; }

RWStructuredBuffer<float> numbers;

[numthreads(1, 1, 1)]
void readPoint(uniform ConstantBuffer<Point> point) {
    numbers[0] = point.position.z;
    numbers[1] = point.label;
    numbers[2] = point.history[1];
}

[numthreads(1, 1, 1)]
void readFlags(uniform Flags flags, uniform AroundEmpty around) {
    const float all[] = { float(flags.a), float(flags.b), float(flags.c), float(around.before), float(around.after) };
    for (int i = 0; i < 5; ++i) numbers[i] = all[i];
}

[numthreads(1, 1, 1)]
void readStrided(uniform StructuredBuffer<float3> triples, uniform StructuredBuffer<bool> truths) {
    numbers[0] = triples[1].x;
    numbers[1] = triples[1].z;
    numbers[2] = float(truths[1]);
    numbers[3] = float(truths[2]);
}
