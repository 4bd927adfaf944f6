uniform float4x4 byDefault;
uniform row_major float4x4 byRows;
uniform column_major float2x3 wide;
uniform int2x3 whole;
StructuredBuffer<float4x4> stored;
RWStructuredBuffer<float4> rows;

[numthreads(1, 1, 1)]
void readRows() {
    rows[0] = byDefault[3];
    rows[1] = byRows[3];
    rows[2] = stored[1][3];
    rows[3] = float4(wide[1], 0);
    rows[4] = float4(whole[1], 0);
}
