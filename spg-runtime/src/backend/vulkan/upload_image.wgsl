// Fills a picture from packed RGBA8 texels.

@group(0) @binding(0) var<storage, read> texels: array<u32>;
@group(0) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) at: vec3<u32>) {
    let size: vec2<u32> = textureDimensions(picture);
    if all(at.xy < size) {
        textureStore(picture, at.xy, unpack4x8unorm(texels[at.y * size.x + at.x]));
    }
}
