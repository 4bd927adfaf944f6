include!("../prelude.rs");

fn in_cuda(color: &Photo<Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color, output: faded.surface() };
}

fn in_slang(values: &Buffer<i32, Vulkan>, total: &mut Buffer<i32, Vulkan>) {
    _ = shader::Sum { values: values.buffer(), count: 3, total: total };
}
