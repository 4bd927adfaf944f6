// Names that Python or a stub has a use for.
struct Typed { int from; };

__constant__ float lambda_;

// Text, not code: """; import absent # \N{x} "
__global__ void str(int in, int in_, int self, int a$b, int* out) { *out = 1000 * in + 100 * in_ + 10 * self + a$b; }
__global__ void Kernel(Typed typed, float from_, float* out) { *out = typed.from + from_ + lambda_; }
__global__ void pass(int* out) { *out = 1; }
__global__ void pass_(int* out) { *out = 2; }
