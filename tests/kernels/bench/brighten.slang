/// Adds `amount` to each colour channel, wrapping round, as `brighten.cu` does.
[numthreads(16, 16, 1)]
void brighten(uint2 at: SV_DispatchThreadID, uniform int amount, uniform Texture2D<uint4> input,
              uniform RWTexture2D<uint4> output) {
    const uint4 pixel = input[at];
    output[at] = uint4(pixel.rgb + amount, pixel.a) % 256;
}
