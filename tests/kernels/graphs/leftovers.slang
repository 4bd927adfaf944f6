// Each way in which a shader can meet a fresh buffer. Every thread is a group.

[numthreads(1, 1, 1)]
void set(uint i: SV_DispatchThreadID, uniform uint value, uniform RWStructuredBuffer<uint> values) { values[i] = value; }

[numthreads(1, 1, 1)]
void count(uint i: SV_DispatchThreadID, uniform RWStructuredBuffer<uint> values) { InterlockedAdd(values[i], 1); }

[numthreads(1, 1, 1)]
void add(uint i: SV_DispatchThreadID, uniform StructuredBuffer<uint> input, uniform RWStructuredBuffer<uint> values) {
    values[i] += input[i] + 1;
}
