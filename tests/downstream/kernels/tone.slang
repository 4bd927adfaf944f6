[SpecializationConstant] const float gain = 1.0;
[SpecializationConstant] const bool isInverted = false;
[SpecializationConstant] const int width = 2;

RWStructuredBuffer<float> values;

[numthreads(width, 1, 1)]
void tone(uint3 id: SV_DispatchThreadID) {
    values[id.x] = gain * (isInverted ? 1 - values[id.x] : values[id.x]);
}
