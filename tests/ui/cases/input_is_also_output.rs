include!("../prelude.rs");

fn cuda_texture(color: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: color.surface() };
}

fn slang_texture(color: &mut Photo<Vulkan>) {
    _ = shader::Fade { amount: 0.5, input: color.texture(), output: color.surface() };
}

fn cuda_buffer(values: &mut Buffer<i32, Cuda>) {
    _ = kernel::Sum { values: values.buffer(), count: 3, total: values.buffer_mut() };
}

fn slang_buffer(values: &mut Buffer<i32, Vulkan>) {
    _ = shader::Sum { values: values.buffer(), count: 3, total: values.buffer_mut() };
}
