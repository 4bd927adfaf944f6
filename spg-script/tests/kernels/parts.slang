// Each entry point uses some of the globals.
struct Segment {
    float3 from;
    float3 to;
};

struct Lamp {
    float3 color;
};

[vk::constant_id(0)] const uint WIDTH = 2;
[vk::constant_id(1)] const float STEP = 0.5;
[vk::constant_id(2)] const bool DOWN = false;

uniform Lamp lamps[4];
StructuredBuffer<Segment> segments;
RWStructuredBuffer<float> source;
RWStructuredBuffer<float> result;
RWStructuredBuffer<float3> points;
Texture2DArray<float> stack;
RWTexture2DArray<int> layers;
Texture2D<float> before;
RWTexture2D<float> after;

[numthreads(1, 1, 1)]
void lamp() { result[0] = lamps[3].color.x; }

[numthreads(1, 1, 1)]
void segment() { result[0] = segments[1].to.y; }

[numthreads(1, 1, 1)]
void point(uint at : SV_DispatchThreadID) { points[at] = 1; }

[numthreads(WIDTH, 1, 1)]
void stairs(uint at : SV_GroupIndex) { result[at] = (DOWN ? -STEP : STEP) * (at + 1); }

[numthreads(1, 1, 1)]
void copy(uint at : SV_DispatchThreadID) { result[at] = source[at]; }

[numthreads(1, 1, 1)]
void twice(uint at : SV_DispatchThreadID) { result[at] *= 2; }

[numthreads(1, 1, 1)]
void shift(int2 at : SV_DispatchThreadID) { after[at] = before[max(at - int2(1, 0), 0)] + 1; }

[numthreads(1, 1, 1)]
void read_layers(uint at : SV_DispatchThreadID) { result[at] = stack[uint3(1, 0, at)]; }

[numthreads(1, 1, 1)]
void write_layers(uint3 at : SV_DispatchThreadID) { layers[at] = int(at.x + 10 * at.y + 100 * at.z); }
