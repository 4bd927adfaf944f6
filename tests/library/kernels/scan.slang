#include "scan.h"

RWStructuredBuffer<Scan> scans;

[numthreads(1, 1, 1)]
void mirror(uint3 id: SV_DispatchThreadID) {
    scans[id.x].isValid = !scans[id.x].isValid;
    scans[id.x].origin.y *= -1;
    scans[id.x].echoes[1].angles.y *= -1;
}
