Texture2D<uint4> from;
RWTexture2D<uint4> to;
uniform uint amount;

// Adds to each byte, and wraps.
[shader("compute")]
[numthreads(16, 16, 1)]
void step(uint2 at: SV_DispatchThreadID)
{
    to[at] = (from[at] + amount) & 0xff;
}
