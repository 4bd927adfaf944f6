include!("../prelude.rs");

fn fetch_from_an_array(values: &Texture1D<f32, Cuda>, value: &mut Buffer<f32, Cuda>) {
    _ = kernel::FetchSecond { values: values.texture(), value: value.buffer_mut() };
}

fn fetch_from_an_array_as_linear(values: &Texture1D<f32, Cuda>, value: &mut Buffer<f32, Cuda>) {
    _ = kernel::FetchSecond { values: values.linear_texture(), value: value.buffer_mut() };
}

fn sample_of_linear_memory(line: &Buffer<f32, Cuda>, value: &mut Buffer<f32, Cuda>) {
    _ = kernel::SampleSecond { line: line.linear_texture(), value: value.buffer_mut() };
}

fn fetch_of_triples(values: &Buffer<float3, Cuda>, value: &mut Buffer<f32, Cuda>) {
    _ = kernel::FetchSecond { values: values.linear_texture(), value: value.buffer_mut() };
}
