[SpecializationConstant] const int sign = 1;

RWStructuredBuffer<int> output;
StructuredBuffer<int> extra;

[shader("compute")]
[numthreads(1, 1, 1)]
void fill<let STEP: int>(uint3 id: SV_DispatchThreadID) {
    output[id.x] = sign * (OFFSET + STEP * int(id.x));
    if (STEP > 2) output[id.x] += extra[0];
}
