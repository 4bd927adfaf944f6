include!("../prelude.rs");

fn double_for_float(color: &Photo<Cuda>, faded: &mut Photo<Cuda>, amount: f64) {
    _ = kernel::Fade { width: 2, height: 1, amount, input: color.texture(), output: faded.surface() };
}

fn u32_for_size_t(values: &Buffer<i32, Cuda>, total: &mut Buffer<i32, Cuda>, length: u32) {
    _ = kernel::Sum { values: values.buffer(), count: length, total: total.buffer_mut() };
}

fn signed_for_uint(values: &Buffer<i32, Vulkan>, total: &mut Buffer<i32, Vulkan>, length: i32) {
    _ = shader::Sum { values: values.buffer(), count: length, total: total.buffer_mut() };
}

fn integer_for_float(color: &Photo<Vulkan>, faded: &mut Photo<Vulkan>) {
    _ = shader::Fade { amount: 1, input: color.texture(), output: faded.surface() };
}
