/// The taps of a filter.
__constant__ float taps[3];
namespace tuning { __constant__ int bias = 100; }

__global__ void apply_taps(float* out) { *out = taps[0] + 10 * taps[1] + 100 * taps[2] + tuning::bias; }

__global__ void add_optional(const int* extra, int* out) { *out = extra ? 1 + *extra : 1; }

__global__ void reverse(int* values) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

struct Span { const float* values; int count; };
struct Job { Span spans[2]; float* total; };

__global__ void sum_spans(Job job) {
    float total = 0;
    for (const Span& span : job.spans)
        for (int i = 0; i < span.count; ++i) total += span.values[i];
    *job.total = total;
}

struct Link { Link* next; int value; };

__global__ void chain(Link* links, int* out) {
    links[0].next = &links[1];
    *out = links[0].next->value + (links[1].next == nullptr);
}

__global__ void first_byte(const void* bytes, int* out) { *out = *static_cast<const unsigned char*>(bytes); }
