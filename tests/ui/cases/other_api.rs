include!("../prelude.rs");

fn vulkan_texture_in_cuda(color: &Photo<Vulkan>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn cuda_buffer_in_slang(values: &Buffer<i32, Cuda>, total: &mut Buffer<i32, Vulkan>) {
    _ = shader::Sum { values: values.buffer(), count: 3, total: total.buffer_mut() };
}

fn shader_in_a_cuda_frame(cx: &mut Frame<Cuda>, color: &Photo<Vulkan>, faded: &mut Photo<Vulkan>) {
    _ = cx.launch(shader::Fade { amount: 0.5, input: color.texture(), output: faded.surface() });
}
