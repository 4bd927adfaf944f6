include!("../prelude.rs");

fn floats_from_uint(image: &Texture2D<u32, Cuda>, value: &mut Buffer<f32, Cuda>) {
    _ = kernel::Sample { image: image.texture(), x: 0.5, value: value.buffer_mut() };
}

fn unsigned_from_signed(color: &Texture2D<char4, Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn integers_from_floats(labels: &Texture2D<float4, Vulkan>, label: &mut Buffer<u32, Vulkan>) {
    _ = shader::FirstLabel { labels: labels.texture(), label: label.buffer_mut() };
}
