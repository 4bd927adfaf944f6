import shared;

RWStructuredBuffer<Point> points;

[numthreads(2, 1, 1)]
void relabel(uint3 id: SV_DispatchThreadID) { points[id.x].label += uint(points[id.x].history[1]); }
