include!("../prelude.rs");

fn in_cuda(color: &Photo<Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: faded.surface(), output: color.texture() };
}

fn in_slang(color: &Photo<Vulkan>, faded: &mut Photo<Vulkan>) {
    _ = shader::Fade { amount: 0.5, input: faded.surface(), output: color.texture() };
}

fn renamed_in_the_kernel(color: &Photo<Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, inputs: color.texture(), output: faded.surface() };
}

fn retyped_in_the_kernel(color: &Photo<Vulkan>, faded: &mut Photo<Vulkan>, amount: &Buffer<f32, Vulkan>) {
    _ = shader::Fade { amount: amount.buffer(), input: color.texture(), output: faded.surface() };
}

fn by_position(color: &Photo<Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade(2, 1, 0.5, color.texture(), faded.surface());
}
