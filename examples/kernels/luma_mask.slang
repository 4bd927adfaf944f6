/// Sets `mask` to 255 where a pixel's luma is at least `level`, and to 0 elsewhere.
///
/// The buffers are typed, so the hardware unpacks and packs the bytes: a `uchar4` reads as 0..1, a `uchar` as 0..255.
[shader("compute")]
[numthreads(256, 1, 1)]
void luma_mask(uint index : SV_DispatchThreadID, uniform uint count, uniform uint level, uniform Buffer<float4> pixels,
               uniform RWBuffer<uint> mask) {
    if (index >= count) return;

    const uint4 pixel = uint4(pixels[index] * 255.0 + 0.5);
    const uint luma = (299 * pixel.r + 587 * pixel.g + 114 * pixel.b + 500) / 1000;
    mask[index] = luma >= level ? 255 : 0;
}
