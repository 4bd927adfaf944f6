use spg::Api;
use spg::prelude::*;

mod kernels {
    include!(env!("SPG_UI_ON_CUDA"));
}

use kernels::cases_slang as shader;

type Photo<A> = Texture2D<uchar4, A>;

fn resources_of_two_apis(color: &Photo<Vulkan>, faded: &mut Photo<Cuda>) {
    _ = shader::Fade { amount: 0.5, input: color.texture(), output: faded.surface() };
}

fn frame_of_the_other_api(cx: &mut Frame<Cuda>, color: &Photo<Vulkan>, faded: &mut Photo<Vulkan>) {
    _ = cx.launch(shader::Fade { amount: 0.5, input: color.texture(), output: faded.surface() });
}

fn wrong_element<A: Api>(values: &Buffer<f32, A>, total: &mut Buffer<i32, A>) {
    _ = shader::Sum { values: values.buffer(), count: 3, total: total.buffer_mut() };
}

fn wrong_stride(points: &Buffer<float3, Cuda>, height: &mut Buffer<f32, Cuda>) {
    _ = shader::SecondHeight { points: points.buffer(), height: height.buffer_mut() };
}

fn wrong_read<A: Api>(labels: &Texture2D<float4, A>, label: &mut Buffer<u32, A>) {
    _ = shader::FirstLabel { labels: labels.texture(), label: label.buffer_mut() };
}

fn storage_as_typed(colors: &Buffer<float4, Cuda>, first: &mut Buffer<float4, Cuda>) {
    _ = shader::FirstTyped { colors: colors.buffer(), first: first.buffer_mut() };
}

fn writing_an_input<A: Api>(color: &Photo<A>, faded: &Photo<A>) {
    _ = shader::Fade { amount: 0.5, input: color.texture(), output: faded.texture() };
}

fn main() {}
