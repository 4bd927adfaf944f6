namespace left { __global__ void mark(int* out) { *out = 1; } }
namespace right::inner { __global__ void mark(int* out) { *out = 2; } }
namespace alone { __global__ void nested(int* out) { *out = 3; } }

template <typename T, int Factor>
__global__ void scale(T* out, T value) { *out = value * Factor; }
template __global__ void scale<int, 3>(int*, int);
template __global__ void scale<float, -2>(float*, float);

__global__ void store(int* out, int value) { *out = value; }
__global__ void store(int* out, float value) { *out = int(value * 10); }

extern "C" __global__ void keywords(int in, int type, int self, int, int N, int n, int größe, int* out) {
    *out = in + 10 * type + 100 * self + 1000 * N + 10000 * n + 100000 * größe;
}

struct Option { int Some; };

/// A comment that tries its luck: */ } "\ [link] <b> https://example.com
///
///     panic!("an indented doctest");
///
/// ```
/// panic!("a fenced doctest");
/// ```
__global__ void option(Option option, int* out) { *out = option.Some; }
