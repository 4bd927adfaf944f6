Texture2D<float4> pictures[2];
RWTexture2D<float4> copies[2];
RWStructuredBuffer<uint> lists[3];

// Each thread picks other elements of the arrays.
[shader("compute")]
[numthreads(3, 1, 1)]
void scatter(uint i: SV_DispatchThreadID)
{
    if (i < 2)
        copies[NonUniformResourceIndex(i)][uint2(0, 0)] = pictures[NonUniformResourceIndex(1 - i)][uint2(0, 0)];
    uint length, stride;
    lists[i].GetDimensions(length, stride);
    lists[i][0] = lists[i][0] * 10 + length;
    InterlockedAdd(lists[2][1], i + 1);
}
