include!("../prelude.rs");

fn pointer(values: &Buffer<i32, Cuda>, total: &Buffer<i32, Cuda>) {
    _ = kernel::Sum { values: values.buffer(), count: 3, total: total.buffer() };
}

fn surface(color: &Photo<Cuda>, faded: &Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: faded.surface_ref() };
}

fn structured_buffer(values: &Buffer<i32, Vulkan>, total: &Buffer<i32, Vulkan>) {
    _ = shader::Sum { values: values.buffer(), count: 3, total: total.buffer() };
}

fn typed_buffer(colors: &TypedBuffer<float4, Vulkan>) {
    _ = shader::Paint { colors: colors.typed() };
}

fn through_a_shared_borrow(color: &Photo<Vulkan>, faded: &Photo<Vulkan>) {
    _ = shader::Fade { amount: 0.5, input: color.texture(), output: faded.surface() };
}
