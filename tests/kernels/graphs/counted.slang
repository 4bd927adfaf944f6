// A count that is made on the device, and a launch that shows how much of it ran.

[numthreads(1, 1, 1)]
void halve(uniform StructuredBuffer<int> whole, uniform RWStructuredBuffer<int> halved) { halved[0] = whole[0] / 2; }

// Has no bounds check, so every thread that runs leaves the size of its grid.
[numthreads(32, 1, 1)]
void mark(uint2 thread: SV_DispatchThreadID, uniform uint row, uniform RWStructuredBuffer<uint> marks) {
    marks[thread.y * row + thread.x] += WorkgroupCount().x;
}
