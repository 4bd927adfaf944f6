include!("../prelude.rs");

fn missing_in_cuda(color: &Photo<Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn missing_in_slang(color: &Photo<Vulkan>, faded: &mut Photo<Vulkan>) {
    _ = shader::Fade { input: color.texture(), output: faded.surface() };
}

fn extra_in_cuda(color: &Photo<Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, depth: 1, amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn extra_in_slang(color: &Photo<Vulkan>, faded: &mut Photo<Vulkan>) {
    _ = shader::Fade { width: 2, amount: 0.5, input: color.texture(), output: faded.surface() };
}
