// Small steps on float textures whose results are exact, for testing how graphs run them.

bool isInside(RWTexture2D<float> image, uint2 texel) {
    uint width, height;
    image.GetDimensions(width, height);
    return texel.x < width && texel.y < height;
}

[shader("compute")]
[numthreads(8, 8, 1)]
void affine(uint2 texel: SV_DispatchThreadID, uniform float gain, uniform float offset, uniform Texture2D<float> input, uniform RWTexture2D<float> output) {
    if (isInside(output, texel)) output[texel] = input[texel] * gain + offset;
}

[shader("compute")]
[numthreads(8, 8, 1)]
void addTo(uint2 texel: SV_DispatchThreadID, uniform Texture2D<float> input, uniform RWTexture2D<float> total) {
    if (isInside(total, texel)) total[texel] += input[texel];
}
