//! Kernels chosen by a value.

use spg::prelude::*;
use spg_test_downstream::kernels::blur_cu::{self, Blur, BlurEdge};
use spg_test_downstream::kernels::fill_slang::{self, Fill};
use spg_test_downstream::kernels::mark_cu::{self, MarkInt, Measure, MeasureType};
use spg_test_downstream::kernels::tone_slang::Tone;

use crate::devices::{cuda, vulkan};

#[spg::node]
fn blur(
    cx: &mut Frame<Cuda>,
    input: &Buffer<f32, Cuda>,
    radius: i32,
    edge: BlurEdge,
) -> spg::Result<Buffer<f32, Cuda>> {
    let mut output = cx.buffer(input.shape())?;
    let blur = Blur { count: input.try_len()?, input: input.buffer(), output: output.buffer_mut() };
    cx.launch_over(input.len(), blur.variant(radius, edge)?)?;
    Ok(output)
}

#[test]
fn a_variable_chooses_the_instance_of_each_frame() -> spg::Result<()> {
    let mut graph = Graph::new(&cuda());
    let (input, radius, edge) = (graph.input("input"), graph.variable(1), graph.variable(BlurEdge::Zero));
    let blurred = graph.add(BlurNode { input, radius: radius.into(), edge: edge.into() });
    let blurred = graph.output(blurred);
    graph.upload(input, 4, &[1.0, 2.0, 4.0, 8.0])?;
    let mut frame = |chosen_radius, chosen_edge| {
        graph.set(radius, chosen_radius).and(graph.set(edge, chosen_edge))?;
        graph.run()?;
        graph.get(blurred)?.read()
    };
    // Repeats, so that a GPU has replayed the frame before the choice changes.
    for _ in 0..4 {
        assert_eq!(frame(1, BlurEdge::Zero)?, [3.0, 7.0, 14.0, 12.0]);
    }
    assert_eq!(frame(2, BlurEdge::Zero)?, [7.0, 15.0, 15.0, 14.0]);
    let refusal = frame(2, BlurEdge::Wrap).unwrap_err().to_string();
    assert!(refusal.contains("`blur` has no instance for [2, Wrap]") && refusal.contains("`blur<1, Edge::Wrap>`"));
    assert_eq!(frame(1, BlurEdge::Wrap)?, [11.0, 7.0, 14.0, 13.0]);
    let _: Option<blur_cu::Blur2Zero<'_>> = None;
    Ok(())
}

#[test]
fn instances_may_differ_in_what_they_write_and_in_types() -> spg::Result<()> {
    let cuda = cuda();
    for (both, left) in [(false, 7), (true, 0)] {
        let (mut first, mut second) = (cuda.buffer::<i32>(1)?, cuda.buffer_from(&[7])?);
        let mark = MarkInt { first: first.buffer_mut(), second: second.buffer_mut() };
        cuda.run(|cx| cx.launch_over(Extent::blocks(1).block(1), mark.variant(both)?))?;
        assert_eq!([first.read()?, second.read()?], [[8], [left]]);
    }
    for (ty, size) in [(MeasureType::Short, 2), (MeasureType::Double, 8)] {
        let mut output = cuda.image::<i32, _>(1)?;
        cuda.run(|cx| cx.launch(Measure { output: output.surface() }.variant(ty)?))?;
        assert_eq!(output.read()?, [size]);
    }
    Ok(())
}

#[test]
fn a_generic_has_the_instances_and_defines_that_the_build_names() -> spg::Result<()> {
    fill(&vulkan()).and(fill(&cuda()))
}

fn fill(device: &Device<impl spg::Api>) -> spg::Result<()> {
    assert_eq!((mark_cu::OFFSET, fill_slang::OFFSET), (1, 1000));
    let (mut output, extra) = (device.buffer::<i32>(2)?, device.buffer_from(&[50])?);
    for (step, sign, expected) in [(2, 1, [1000, 1002]), (3, 1, [1050, 1053]), (3, -1, [-950, -953])] {
        let fill = Fill { output: output.buffer_mut(), extra: extra.buffer() };
        device.run(|cx| cx.launch_over(2, fill.variant(step)?.with_sign(sign)))?;
        assert_eq!(output.read()?, expected);
    }
    Ok(())
}

#[test]
fn specialization_constants_hold_for_one_launch() -> spg::Result<()> {
    tone(&vulkan()).and(tone(&cuda()))
}

fn tone(device: &Device<impl spg::Api>) -> spg::Result<()> {
    let mut values = device.buffer_from(&[0.25_f32; 5])?;
    device.run(|cx| {
        let one_block = Extent::blocks(1);
        cx.launch_over(one_block, Tone { values: values.buffer_mut() }.with_gain(2.0).with_is_inverted(true))?;
        cx.launch_over(one_block, Tone { values: values.buffer_mut() })?;
        cx.launch_over(one_block, Tone { values: values.buffer_mut() }.with_width(4).with_gain(-4.0))
    })?;
    assert_eq!(values.read()?, [-6.0, -6.0, -1.0, -1.0, 0.25]);
    for width in [0, -1, 1 << 20] {
        assert!(device.run(|cx| cx.launch_over(1, Tone { values: values.buffer_mut() }.with_width(width))).is_err());
    }
    Ok(())
}
