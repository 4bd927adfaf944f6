include!("../prelude.rs");

fn made(cx: &mut Frame<Vulkan>) {
    _ = cx.typed_buffer::<shader::Particle>(8);
}

fn converted(cx: &mut Frame<Vulkan>, particles: &Buffer<shader::Particle, Vulkan>) {
    let _: spg::Result<TypedBuffer<_, _>> = cx.convert(particles);
}
