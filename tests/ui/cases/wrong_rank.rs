include!("../prelude.rs");

fn volume_for_tex2d(color: &Texture3D<uchar4, Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn layers_for_surf2d(color: &Photo<Cuda>, faded: &mut LayeredTexture2D<uchar4, Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn layers_for_texture2d(color: &LayeredTexture2D<uchar4, Vulkan>, faded: &mut Photo<Vulkan>) {
    _ = shader::Fade { amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn volume_for_rwtexture2d(color: &Photo<Vulkan>, faded: &mut Texture3D<uchar4, Vulkan>) {
    _ = shader::Fade { amount: 0.5, input: color.texture(), output: faded.surface() };
}
