#include "label.h"

RWStructuredBuffer<Label> labels;

[numthreads(1, 1, 1)]
void grow(uint3 id: SV_DispatchThreadID) {
    if (labels[id.x].isMoving && labels[id.x].surface == Surface::Wall) labels[id.x].size += labels[id.x].center.xz;
}
