include!("../prelude.rs");

fn in_cuda(color: &Photo<Cuda>, faded: &mut Photo<Cuda>) {
    _ = kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture_with(Sampler::linear()), output: faded.surface() };
}
