//! Lists of ports, tuples, nodes that return nothing, and a composite's channels.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use spg::prelude::*;
use spg::{Api, Result};

use super::nodes::*;

on_both!(
    a_node_takes_a_list_and_returns_a_tuple,
    a_node_that_returns_nothing_runs_by_itself,
    a_composite_gives_its_channels,
    a_composite_output_outlasts_a_failed_frame,
);

/// The sum of the images, each weighted by its place, and their number.
#[spg::node]
fn weigh<A: Steps>(cx: &mut Frame<A>, images: &[&Image<A>], size: Size2D) -> Result<(Image<A>, Buffer<u32, A>)> {
    let mut total = cx.image(size)?;
    cx.zero(&mut total)?;
    for (image, weight) in images.iter().zip(1_u8..) {
        let weighted = affine(cx, image, weight.into(), 0.0)?;
        A::add_to(cx, &weighted, &mut total)?;
    }
    Ok((total, cx.buffer_from(&[images.len().try_into()?])?))
}

fn a_node_takes_a_list_and_returns_a_tuple<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let moved = graph.add(AffineNode { input }.offset(10.0));
    let (total, count) = graph.add(WeighNode { images: vec![moved, input, moved], size: SIZE.into() });
    let (nothing, _) = graph.add(WeighNode::<A> { images: Vec::new(), size: SIZE.into() });
    let (total, count, nothing) = (graph.output(total), graph.output(count), graph.output(nothing));
    assert_eq!(run_and_read(&mut graph, total)?, mapped(SIZE, 0.0, |x| 4.0 * (x + 10.0) + 2.0 * x));
    assert_eq!((graph.get(count)?.read()?, graph.get(nothing)?.read()?), (vec![3], vec![0.0; 95]));
    assert!(graph.to_string().contains("<- affine, ramp, affine\n"), "{graph}");
    Ok(())
}

#[spg::node]
fn tally<A: Steps>(_cx: &mut Frame<A>, input: &Image<A>, texels: Arc<AtomicU32>) -> Result<()> {
    texels.fetch_add(input.len().try_into()?, Relaxed);
    Ok(())
}

fn a_node_that_returns_nothing_runs_by_itself<A: Steps>(device: Device<A>) -> Result<()> {
    let ((mut graph, input), texels) = (graph_with_input(&device)?, Arc::new(AtomicU32::new(0)));
    let moved = graph.add(AffineNode { input });
    graph.add(GateNode { input, closed: true.into() });
    graph.add(TallyNode { input: moved, texels: texels.clone().into() });
    graph.run()?;
    graph.add(TallyNode { input, texels: texels.clone().into() });
    graph.run()?;
    assert_eq!(texels.load(Relaxed), 3 * 95);
    Ok(())
}

#[derive(spg::Composite)]
struct Pair<A: Api> {
    #[param]
    gain: f32,
    #[channel("Bright")]
    scaled: Image<A>,
    r#type: Buffer<u8, A>,
}

#[spg::node]
fn pair<A: Steps>(cx: &mut Frame<A>, input: &Image<A>, gain: f32) -> Result<Pair<A>> {
    Ok(Pair { gain, scaled: affine(cx, input, gain, 0.0)?, r#type: cx.buffer_from(&[7])? })
}

fn a_composite_gives_its_channels<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let pair = graph.add(PairNode { input, gain: 3.0.into() });
    let channels = graph.channels(pair);
    let moved = graph.add(AffineNode { input: channels.scaled }.offset(1.0));
    let (moved, kind) = (graph.output(moved), graph.output(channels.r#type));
    assert_eq!(run_and_read(&mut graph, moved)?, mapped(SIZE, 0.0, |x| 3.0 * x + 1.0));
    assert_eq!(graph.get(kind)?.read()?, [7]);
    Ok(())
}

fn a_composite_output_outlasts_a_failed_frame<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let (gain, closed) = (graph.variable(2.0), graph.variable(false));
    let pair = graph.add(PairNode { input, gain: gain.into() });
    let passed = graph.add(GateNode { input, closed: closed.into() });
    let (pair, _) = (graph.output(pair), graph.output(passed));
    graph.run()?;
    graph.set(gain, 5.0)?;
    graph.set(closed, true)?;
    assert_mentions(graph.run(), &["the gate is closed"]);
    let kept = graph.get(pair)?;
    assert_eq!((kept.gain, kept.scaled.read()?), (2.0, mapped(SIZE, 0.0, |x| 2.0 * x)));
    Ok(())
}

#[test]
fn a_composite_may_be_called_state() -> Result<()> {
    #[derive(spg::Composite)]
    struct State<A: Api> {
        image: Image<A>,
    }

    #[spg::node]
    fn double(cx: &mut Frame<Cuda>, state: &State<Cuda>) -> Result<Image<Cuda>> {
        affine(cx, &state.image, 2.0, 0.0)
    }

    let device = spg_tests::cuda();
    let state = State { image: device.image_from(POINT, &[3.0])? };
    assert_eq!(device.run(|cx| double(cx, &state))?.read()?, [6.0]);
    Ok(())
}
