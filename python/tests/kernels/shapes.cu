enum class Mode { Add, Multiply };
struct Step { Mode mode; float amount; float3 offset; };
struct Particle { char kind; float2 position; double mass; };
struct Pair { float x, y; };
struct Span { const float* data; int length; };

__global__ void apply(Step step, float* y) {
    for (int i = 0; i < 3; ++i) y[i] = step.mode == Mode::Add ? y[i] + step.amount : y[i] * step.amount;
    y[0] += step.offset.x, y[1] += step.offset.y, y[2] += step.offset.z;
}

__global__ void drift(int n, Particle* particles) {
    if (threadIdx.x < n) particles[threadIdx.x].position.y += particles[threadIdx.x].mass * particles[threadIdx.x].kind;
}

__global__ void products(int n, const Pair* pairs, float* y) {
    if (threadIdx.x < n) y[threadIdx.x] = pairs[threadIdx.x].x * pairs[threadIdx.x].y;
}

__global__ void last(Span span, float* y) { *y = span.data[span.length - 1]; }

__global__ void sample(cudaTextureObject_t image, float x, float* y) { *y = tex2D<float>(image, x, 0.5f); }
__global__ void fetch(cudaTextureObject_t texels, int index, float* y) { *y = tex1Dfetch<float2>(texels, index).y; }
__global__ void slice(cudaTextureObject_t volume, float* y) { *y = tex3D<float>(volume, 3, 2, 1); }
__global__ void dot(cudaSurfaceObject_t image) { surf2Dwrite(7.f, image, 4, 0); }
__global__ void bytes(int n, const uchar4* pixels, unsigned char* red) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) red[i] = pixels[i].x;
}
