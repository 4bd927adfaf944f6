#include <cuda_fp16.h>
#include <cstdio>
#include <vector>

#include "declarations.cuh"

struct Empty {};
struct Base { float x; char c; };
struct Derived : Base, Empty {
    short s;
    Empty nothing;
    int grid[2][3];
    struct { int u, v; } inner;
    union { int i; float f; };
    struct { int flat; };
};
typedef struct { float3 a; uint b; } Packed;
struct alignas(16) Flags { bool a, b; unsigned c; };
struct Bits { unsigned low : 3, high : 5; };
template <class T> struct Box { T low, high; };
enum class Mode : unsigned char { Off, Fast = 200 };
enum Sign { Minus = -1, Zero };
using Texture = cudaTextureObject_t;
struct Node { Node* next; int value; };
struct Scene { Texture maps[2]; const float* weights; cudaSurfaceObject_t target; };

// The offsets that the test expects, as nvcc has them.
static_assert(offsetof(Packed, b) == 12 && offsetof(Flags, c) == 4 && sizeof(Derived) == 52, "");

extern "C" __global__ void padding(int*, short, Packed packed, Flags flags, Empty, char last) {}
__global__ void records(Derived d, Bits bits, Box<double> box, const __grid_constant__ Scene scene) {}
__global__ void numbers(__half h, half2 pair, size_t n, dim3 size, float4 color, long long big, Mode mode, Sign sign) {}
__global__ void pointers(const Box<short>* __restrict__ boxes, void* any, float rows[][4], Node* list, struct Unknown* u) {}

/**
 * @brief Fades a picture.
 *
 * Twice as fast now.
 * @param amount How much,
 *     from 0 to 1.
 */
extern "C"
__global__ void __launch_bounds__(128)
documented(const float* __restrict__ in,  // The source.
           /// Pixels in a row.
           int type, float amount, int plain /* Left alone. */) {}

namespace filters {
extern "C" __global__ void unmangled(int* p) {}
__global__ void blur(int*);
__global__ void blur(int* named_later) {}
__global__ void blur(float* f) {}
__constant__ float weights[9];  // The taps.
}
namespace { __global__ void hidden(int* p) {} }
static __global__ void file_local(int* p) {}
static __constant__ Packed settings;
__constant__ const int fixed[2] = {1, 2};

// Scales.
template <class T, Mode mode, unsigned N>
__global__ void scale(const T* in, Box<T> range, Texture map, int* out) { *out = fixed[N & *out] + settings.b; }
template __global__ void scale<float, Mode::Fast, 4>(const float*, Box<float>, Texture, int*);
template <class... A> __global__ void variadic(A... args) {}
template <class T> __global__ void never_instantiated(T) {}

#define FILL(name, T) __global__ void name(T* out, T value) { *out = value; }
FILL(from_macro, double)

#ifdef __CUDACC__
__global__ void guarded(Real r) {}
#endif

__global__ void callback(void (*call)(int)) {}
union Either { float* p; int i; };
__global__ void overlapping(Either e) {}

void host(std::vector<int>& values) {
    scale<short, Mode::Off, 1><<<1, 32>>>(nullptr, {}, 0, values.data());
    variadic<<<1, 1>>>(1, 2.0f);
    std::printf("launched\n");
}
