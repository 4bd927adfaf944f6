struct Result { int Ok; }
struct Holder<T> { T held; }

namespace left {
[numthreads(1, 1, 1)]
void mark(uniform RWStructuredBuffer<int> marks) { marks[0] = 1; }
}

namespace right {
[shader("compute")]
void mark(uniform RWStructuredBuffer<int> marks) { marks[0] = 2; }
}

[numthreads(1, 1, 1)]
void result(uniform Result type, uniform Holder<int> self, uniform Holder<float> fn, uniform RWStructuredBuffer<int> marks) {
    marks[0] = type.Ok + 10 * self.held + int(100 * fn.held);
}
