import "../image";

/// Red at 0, then yellow, green and cyan, and blue at 1.
float3 rainbow(float share) {
    const float hue = 4.0 * saturate(share);
    return saturate(float3(2.0 - hue, min(hue, 4.0 - hue), hue - 2.0));
}

/// Draws a disc round each pixel that has a depth, the nearest on top.
[numthreads(32, 8, 1)]
void drawPoints(uint2 thread: SV_DispatchThreadID, uniform InputImage input, uniform StructuredBuffer<float> depths,
                uniform int radius, uniform float maxDepth, uniform OutputImage output) {
    output.fill(thread, (int2 at) => {
        float nearest = 0.0;
        for (int dy = -radius; dy <= radius; dy++) {
            for (int dx = -radius; dx <= radius; dx++) {
                const int2 other = at + int2(dx, dy);
                if (dx * dx + dy * dy > radius * radius || !input.contains(other)) continue;
                const float depth = depths[other.y * input.size.x + other.x];
                if (depth > 0.0 && (nearest == 0.0 || depth < nearest)) nearest = depth;
            }
        }
        return nearest > 0.0 ? float4(rainbow(nearest / maxDepth), 1.0) * output.format.white : input.load(at);
    });
}
