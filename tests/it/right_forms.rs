//! The nearest right form of each mistake in `tests/ui`, on the same kernels.

use spg::Api;
use spg::prelude::*;
use spg::{Padded, Result};
use spg_tests::kernels::mistakes::{cases_cu as kernel, cases_slang as shader};
use spg_tests::{cuda, shared, vulkan};

const PAIR: Size2D = Size2D { width: 2, height: 1 };
const PHOTO: [uchar4; 2] = [uchar4(200, 100, 0, 255), uchar4(8, 16, 32, 64)];
const HALVED: [uchar4; 2] = [uchar4(100, 50, 0, 255), uchar4(4, 8, 16, 64)];

#[spg::node]
fn fade(
    cx: &mut Frame<Cuda>,
    color: &Texture2D<uchar4, Cuda>,
    #[default(0.5)] amount: f32,
) -> Result<Texture2D<uchar4, Cuda>> {
    let mut faded = cx.image(color.size())?;
    let (width, height) = (color.width().try_into()?, color.height().try_into()?);
    // The order of the fields means nothing.
    cx.launch(kernel::Fade { output: faded.surface(), input: color.texture(), amount, height, width })?;
    Ok(faded)
}

#[spg::node]
fn fade_in_slang<A: Api>(
    cx: &mut Frame<A>,
    color: &Texture2D<uchar4, A>,
    #[default(0.5)] amount: f32,
) -> Result<Texture2D<uchar4, A>> {
    let mut faded = cx.image(color.size())?;
    cx.launch(shader::Fade { output: faded.surface(), input: color.texture(), amount })?;
    Ok(faded)
}

#[test]
fn every_argument_by_name_with_an_output_of_its_own_on_its_own_api() -> Result<()> {
    let (on_cuda, on_vulkan) = (cuda().image_from(PAIR, &PHOTO)?, vulkan().image_from(PAIR, &PHOTO)?);
    assert_eq!(cuda().run(|cx| fade(cx, &on_cuda, 0.5))?.read()?, HALVED);
    assert_eq!(cuda().run(|cx| fade_in_slang(cx, &on_cuda, 0.5))?.read()?, HALVED);
    assert_eq!(vulkan().run(|cx| fade_in_slang(cx, &on_vulkan, 0.5))?.read()?, HALVED);
    Ok(())
}

#[test]
fn ports_of_one_type_are_wired_and_the_other_api_is_handed_over() -> Result<()> {
    let mut graph = Graph::new(&cuda());
    let color = graph.input::<Texture2D<uchar4, Cuda>>("color");
    let halved = graph.add(FadeNode { color });
    let halved = graph.hand_over(halved, &vulkan());
    let quartered = graph.add(FadeInSlangNode { color: halved });
    let quartered = graph.output(quartered);
    graph.upload(color, PAIR, &PHOTO)?;
    graph.run()?;
    assert_eq!(graph.get(quartered)?.read()?, [uchar4(50, 25, 0, 255), uchar4(2, 4, 8, 64)]);
    Ok(())
}

#[test]
fn scalars_and_elements_as_declared() -> Result<()> {
    let (values, mut total) = (cuda().buffer_from(&[1, 20, 300])?, cuda().buffer::<i32>(1)?);
    cuda().run(|cx| {
        cx.launch_over(1, kernel::Sum { values: values.buffer(), count: 3_u64, total: total.buffer_mut() })
    })?;
    assert_eq!(total.read()?, [321]);

    let (values, mut total) = (vulkan().buffer_from(&[1, 20, 300])?, vulkan().buffer::<i32>(1)?);
    vulkan().run(|cx| {
        cx.launch_over(1, shader::Sum { values: values.buffer(), count: 2_u32, total: total.buffer_mut() })
    })?;
    assert_eq!(total.read()?, [21]);
    Ok(())
}

#[test]
fn a_backing_is_converted_by_an_explicit_copy() -> Result<()> {
    let (pixels, image) = (cuda().buffer_from(&PHOTO)?, cuda().image_from(PAIR, &[5, 6])?);
    let mut total = cuda().buffer::<i32>(1)?;
    let faded = cuda().run(|cx| {
        let values: Buffer<i32, Cuda> = cx.convert(&image)?;
        cx.launch_over(1, kernel::Sum { values: values.buffer(), count: 2, total: total.buffer_mut() })?;
        let mut photo = cx.image(PAIR)?;
        cx.copy(&pixels, &mut photo)?;
        fade(cx, &photo, 0.5)
    })?;
    assert_eq!((faded.read()?, total.read()?), (HALVED.to_vec(), vec![11]));
    Ok(())
}

fn a_typed_buffer_is_read_as_one_or_converted<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let mut colors = device.typed_buffer::<float4>(1)?;
    let (mut typed, mut stored) = (device.buffer::<float4>(1)?, device.buffer::<float4>(1)?);
    device.run(|cx| {
        cx.launch_over(1, shader::Paint { colors: colors.typed_mut() })?;
        cx.launch_over(1, shader::FirstTyped { colors: colors.typed(), first: typed.buffer_mut() })?;
        let converted: Buffer<float4, A> = cx.convert(&colors)?;
        cx.launch_over(1, shader::FirstStored { colors: converted.buffer(), first: stored.buffer_mut() })
    })?;
    assert_eq!([typed.read()?, stored.read()?], [[float4(1.0, 0.0, 0.2, 1.0)]; 2]);
    Ok(())
}

#[test]
fn what_the_body_never_writes_takes_a_shared_borrow() -> Result<()> {
    let device = cuda();
    let (from, image) = (device.buffer_from(&[7])?, device.image_from(PAIR, &[1.5_f32, 2.5])?);
    let (mut to, mut value) = (device.buffer::<i32>(1)?, device.buffer::<f32>(1)?);
    device.run(|cx| {
        cx.launch_over(1, kernel::CopyFirst { from: from.buffer(), to: to.buffer_mut() })?;
        cx.launch_over(1, kernel::LoadFirst { image: image.surface_ref(), value: value.buffer_mut() })
    })?;
    assert_eq!((to.read()?, value.read()?), (vec![7], vec![1.5]));
    Ok(())
}

#[test]
fn two_halves_of_one_buffer_may_be_input_and_output() -> Result<()> {
    let mut both = cuda().buffer_from(&[3; 128])?;
    {
        let [values, mut total] = both.split_at_mut(64)?;
        cuda().run(|cx| {
            cx.launch_over(1, kernel::Sum { values: values.buffer(), count: 64, total: total.buffer_mut() })
        })?;
    }
    assert_eq!(both.read()?[63..66], [3, 192, 3]);
    Ok(())
}

fn triples_are_padded_to_the_shaders_stride<A: Api>() -> Result<()> {
    let points = shared::<A>().buffer_from(&[float3(1.0, 2.0, 3.0), float3(4.0, 5.0, 6.0)].map(Padded))?;
    let mut height = shared::<A>().buffer::<f32>(1)?;
    shared::<A>()
        .run(|cx| cx.launch_over(1, shader::SecondHeight { points: points.buffer(), height: height.buffer_mut() }))?;
    assert_eq!(height.read()?, [6.0]);
    Ok(())
}

#[test]
fn what_has_no_texture_format_goes_in_a_storage_buffer() -> Result<()> {
    let triples = [uchar3(1, 2, 3), uchar3(4, 5, 6)];
    assert_eq!(cuda().buffer_from(&triples)?.read()?, triples);

    let mut particles = vulkan().buffer::<shader::Particle>(1)?;
    vulkan().run(|cx| cx.launch_over(1, shader::AgeFirst { particles: particles.buffer_mut() }))?;
    assert_eq!(particles.read()?, [shader::Particle { age: 1, ..Default::default() }]);
    Ok(())
}

#[test]
fn a_float_read_can_be_filtered_and_normalises_bytes() -> Result<()> {
    let (floats, bytes) = (cuda().image_from(PAIR, &[2.0_f32, 4.0])?, cuda().image_from(PAIR, &[0_u8, 255])?);
    let (mut between, mut brightest) = (cuda().buffer::<f32>(1)?, cuda().buffer::<f32>(1)?);
    cuda().run(|cx| {
        let image = floats.texture_with(Sampler::linear());
        cx.launch_over(1, kernel::Sample { image, x: 1.0, value: between.buffer_mut() })?;
        cx.launch_over(1, kernel::Sample { image: bytes.texture(), x: 1.5, value: brightest.buffer_mut() })
    })?;
    assert_eq!([between.read()?, brightest.read()?], [[3.0], [1.0]]);
    Ok(())
}

fn an_integer_read_takes_an_integer_texture<A: Api>() -> Result<()> {
    let (labels, mut label) =
        (shared::<A>().image_from(PAIR, &[uint4(1, 2, 3, 70_000); 2])?, shared::<A>().buffer::<u32>(1)?);
    shared::<A>()
        .run(|cx| cx.launch_over(1, shader::FirstLabel { labels: labels.texture(), label: label.buffer_mut() }))?;
    assert_eq!(label.read()?, [70_000]);
    Ok(())
}

#[test]
fn a_fetch_reads_a_buffer_and_a_sample_reads_a_texture() -> Result<()> {
    let device = cuda();
    let (values, line) = (device.buffer_from(&[1.0_f32, 2.0])?, device.image_from(2, &[3.0_f32, 4.0])?);
    let (mut fetched, mut sampled) = (device.buffer::<f32>(1)?, device.buffer::<f32>(1)?);
    device.run(|cx| {
        cx.launch_over(1, kernel::FetchSecond { values: values.linear_texture(), value: fetched.buffer_mut() })?;
        cx.launch_over(1, kernel::SampleSecond { line: line.texture(), value: sampled.buffer_mut() })
    })?;
    assert_eq!([fetched.read()?, sampled.read()?], [[2.0], [4.0]]);
    Ok(())
}

#[test]
fn a_node_may_be_generic_over_the_texels_that_its_kernel_can_read() -> Result<()> {
    fn halve<T: spg::Texel + spg::bind::ReadAs<spg::bind::Unsigned, Cuda>>(
        cx: &mut Frame<Cuda>,
        color: &Texture2D<T, Cuda>,
    ) -> Result<Texture2D<T, Cuda>> {
        let mut faded: Texture2D<T, Cuda> = cx.image(color.size())?;
        cx.launch(kernel::Fade { width: 2, height: 1, amount: 0.5, input: color.texture(), output: faded.surface() })?;
        Ok(faded)
    }
    let photo = cuda().image_from(PAIR, &PHOTO)?;
    assert_eq!(cuda().run(|cx| halve(cx, &photo))?.read()?, HALVED);
    Ok(())
}

spg_tests::on_both_apis!(
    a_typed_buffer_is_read_as_one_or_converted,
    triples_are_padded_to_the_shaders_stride,
    an_integer_read_takes_an_integer_texture,
);
