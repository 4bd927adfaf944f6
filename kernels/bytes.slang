// Shaders see a uchar4 as 0..1. These give back its bytes, for arithmetic that must be exact.
module bytes;

public uint4 to_bytes(float4 pixel) {
    return uint4(pixel * 255.0 + 0.5);
}

public float4 from_bytes(uint4 pixel) {
    return float4(pixel) / 255.0;
}

/// Brightness by the weights of Rec. 601, rounded to nearest.
public uint luma(uint4 pixel) {
    return (299 * pixel.r + 587 * pixel.g + 114 * pixel.b + 500) / 1000;
}
