/// Draws rings of colour, `spacing` pixels apart.
__global__ void rings(int width, int height, float spacing, cudaSurfaceObject_t output) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const float turns = hypotf(x - width / 2.0f, y - height / 2.0f) / spacing;
    const auto wave = [&](float phase) { return 127.5f + 127.5f * cospif(2.0f * (turns + phase)); };
    // A surface's x counts bytes.
    surf2Dwrite(make_uchar4(wave(0.0f), wave(0.15f), wave(0.3f), 255), output, x * sizeof(uchar4), y);
}
