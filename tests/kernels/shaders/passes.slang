// Each entry point uses only some of the globals.

uniform uint start;
uniform uint factor;
RWStructuredBuffer<uint> counts;
RWTexture2D<uint> chart;

[numthreads(4, 1, 1)]
void reset(uint3 id: SV_DispatchThreadID) { counts[id.x] = start + id.x; }

[numthreads(4, 1, 1)]
void draw(uint3 id: SV_DispatchThreadID) { chart[id.xy] = counts[id.x] * factor; }
