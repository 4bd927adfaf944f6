Texture2D<float4> input;
RWTexture2D<float4> output;

[shader("compute")]
[numthreads(16, 16, 1)]
void fade(uint2 pixel: SV_DispatchThreadID, uniform float amount) {
    uint width, height;
    output.GetDimensions(width, height);
    if (pixel.x >= width || pixel.y >= height) return;
    output[pixel] = input[pixel] * float4(amount.xxx, 1);
}
