include!("../prelude.rs");

fn buffers_for_cuda_textures(color: &Buffer<uchar4, Cuda>, faded: &mut Buffer<uchar4, Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn buffers_for_slang_textures(color: &Buffer<uchar4, Vulkan>, faded: &mut Buffer<uchar4, Vulkan>) {
    _ = shader::Fade { amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn buffer_binder_for_a_texture(color: &Buffer<uchar4, Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.buffer(), output: faded.surface() };
}

fn texture_for_a_pointer(values: &Texture2D<i32, Cuda>, total: &mut Buffer<i32, Cuda>) {
    _ = kernel::Sum { values: values.buffer(), count: 3, total: total.buffer_mut() };
}

fn texture_for_a_structured_buffer(values: &Texture2D<i32, Vulkan>, total: &mut Buffer<i32, Vulkan>) {
    _ = shader::Sum { values: values.texture(), count: 3, total: total.buffer_mut() };
}
