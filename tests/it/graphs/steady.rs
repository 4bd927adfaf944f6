//! What a steady frame must not do. Each test opens a device of its own, so that the counts are its own.

use spg::prelude::*;
use spg::{DeviceKind, Result};
use spg_tests::counts;
use spg_tests::kernels::graphs::steps_cu;

use super::nodes::*;

on_both!(a_long_chain_holds_three_images, a_steady_frame_makes_nothing, changing_sizes_do_not_pile_up);

fn a_long_chain_holds_three_images<A: Steps>(_: Device<A>) -> Result<()> {
    let device = spg_tests::steady::<A>();
    let mut graph = Graph::new(&device);
    let input = graph.input("ramp");
    graph.feed(input, &device.image_from(SIZE, &ramp(SIZE, 0.0))?)?;
    let last = (0..100).fold(input, |input, _| graph.add(AffineNode { input }.offset(1.0)));
    let output = graph.output(last);
    for _ in 0..3 {
        assert_eq!(run_and_read(&mut graph, output)?, ramp(SIZE, 100.0));
    }
    let usage = graph.pool_usage();
    assert_eq!((usage.resources, usage.bytes), (3, 3 * 19 * 5 * 4), "two intermediates and the output");
    Ok(())
}

fn a_steady_frame_makes_nothing<A: Steps>(_: Device<A>) -> Result<()> {
    let device = spg_tests::steady::<A>();
    let (mut graph, input) = graph_with_input(&device)?;
    let offset = graph.variable(0.0);
    let moved = graph.add(AffineNode { input }.offset(offset));
    let before = graph.previous(moved, 3);
    let total = graph.add(SumNode { first: moved, second: Some(before) });
    let output = graph.output(total);
    let mut run = |frames: std::ops::Range<u16>| {
        frames.into_iter().try_for_each(|frame| graph.set(offset, frame.into()).and_then(|()| graph.run()))
    };
    run(0..40)?;
    let [allocations, objects, submissions] = counts(&device);
    run(40..240)?;
    let submits = if device.info().kind() == DeviceKind::Simulator { 0 } else { 200 };
    assert_eq!(
        counts(&device),
        [allocations, objects, submissions + submits],
        "one graph launch or submission a frame"
    );
    assert_eq!(graph.get(output)?.read()?, mapped(SIZE, 0.0, |x| 2.0 * x + 239.0 + 236.0));
    Ok(())
}

fn changing_sizes_do_not_pile_up<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let last = (0..3).fold(input, |input, _| graph.add(AffineNode { input }));
    graph.output(last);
    for width in 1..100 {
        let size = Size2D { width, height: 2 };
        graph.upload(input, size, &ramp(size, 0.0))?;
        graph.run()?;
        assert!(graph.pool_usage().resources <= 16, "{:?} at width {width}", graph.pool_usage());
    }
    Ok(())
}

#[spg::node]
fn plus_one(cx: &mut Frame<Cuda>, input: &Buffer<f32, Cuda>) -> Result<Buffer<f32, Cuda>> {
    let mut total = cx.buffer(input.size())?;
    cx.zero(&mut total)?;
    let length = input.len().try_into()?;
    cx.launch_over(input.len(), steps_cu::CountUp { length, input: input.buffer(), total: total.buffer_mut() })?;
    Ok(total)
}

#[test]
fn a_replayed_frame_zeroes_buffers_of_changing_length() -> Result<()> {
    let mut graph = Graph::new(&spg_tests::cuda());
    let input = graph.input::<Buffer<f32, Cuda>>("values");
    let last = (0..4).fold(input, |input, _| graph.add(PlusOneNode { input }));
    let output = graph.output(last);
    for length in [5, 5, 5, 1000, 1000, 7, 0, 0, 7, 7, 7] {
        graph.upload(input, length, &vec![2.0; length])?;
        graph.run()?;
        assert_eq!(graph.get(output)?.read()?, vec![6.0; length]);
    }
    Ok(())
}
