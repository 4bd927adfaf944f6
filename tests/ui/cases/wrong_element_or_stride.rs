include!("../prelude.rs");

fn floats_for_an_int_pointer(values: &Buffer<f32, Cuda>, total: &mut Buffer<i32, Cuda>) {
    _ = kernel::Sum { values: values.buffer(), count: 3, total: total.buffer_mut() };
}

fn unsigned_for_signed(values: &Buffer<u32, Vulkan>, total: &mut Buffer<i32, Vulkan>) {
    _ = shader::Sum { values: values.buffer(), count: 3, total: total.buffer_mut() };
}

fn packed_triples(points: &Buffer<float3, Vulkan>, height: &mut Buffer<f32, Vulkan>) {
    _ = shader::SecondHeight { points: points.buffer(), height: height.buffer_mut() };
}
