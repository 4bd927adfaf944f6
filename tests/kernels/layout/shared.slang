module shared;

/// Its array has a stride of 16 in a uniform block, and of 4 in a structured buffer.
public struct Point {
    public float3 position;
    public uint label;
    public float history[2];
}
