/// What acts on every particle.
struct World {
    float3 gravity;
    /// The share of its speed that a particle keeps when it bounces off the floor at z = 0.
    float bounce;
};

/// Moves a grid of particles on by `dt` seconds. The three layers of `velocity` are its x, y and z.
extern "C" __global__ void advance(int width, int height, float dt, World world, cudaSurfaceObject_t velocity,
                                   float3* positions) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const int x_bytes = x * sizeof(float);
    float3 v = {surf2DLayeredread<float>(velocity, x_bytes, y, 0) + world.gravity.x * dt,
                surf2DLayeredread<float>(velocity, x_bytes, y, 1) + world.gravity.y * dt,
                surf2DLayeredread<float>(velocity, x_bytes, y, 2) + world.gravity.z * dt};

    float3& p = positions[y * width + x];
    p = {p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt};
    if (p.z < 0.0f) {
        p.z *= -world.bounce;
        v.z *= -world.bounce;
    }

    surf2DLayeredwrite(v.x, velocity, x_bytes, y, 0);
    surf2DLayeredwrite(v.y, velocity, x_bytes, y, 1);
    surf2DLayeredwrite(v.z, velocity, x_bytes, y, 2);
}
