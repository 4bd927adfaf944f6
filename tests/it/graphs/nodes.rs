//! The nodes that the graph tests wire, and their inputs.

use spg::prelude::*;
use spg::{Api, Output, Result};
use spg_tests::kernels::graphs::{steps_cu, steps_slang};

pub(super) type Image<A> = Texture2D<f32, A>;

pub(super) const SIZE: Size2D = Size2D { width: 19, height: 5 };

pub(super) trait Steps: Api + Sized {
    fn affine(
        cx: &mut Frame<Self>,
        input: &Image<Self>,
        output: &mut Image<Self>,
        gain: f32,
        offset: f32,
    ) -> Result<()>;

    fn add_to(cx: &mut Frame<Self>, input: &Image<Self>, total: &mut Image<Self>) -> Result<()>;
}

impl Steps for Cuda {
    fn affine(
        cx: &mut Frame<Self>,
        input: &Image<Self>,
        output: &mut Image<Self>,
        gain: f32,
        offset: f32,
    ) -> Result<()> {
        let (width, height) = (input.width().try_into()?, input.height().try_into()?);
        cx.launch(steps_cu::Affine { width, height, gain, offset, input: input.texture(), output: output.surface() })
    }

    fn add_to(cx: &mut Frame<Self>, input: &Image<Self>, total: &mut Image<Self>) -> Result<()> {
        let (width, height) = (input.width().try_into()?, input.height().try_into()?);
        cx.launch(steps_cu::AddTo { width, height, input: input.texture(), total: total.surface() })
    }
}

impl Steps for Vulkan {
    fn affine(
        cx: &mut Frame<Self>,
        input: &Image<Self>,
        output: &mut Image<Self>,
        gain: f32,
        offset: f32,
    ) -> Result<()> {
        cx.launch(steps_slang::Affine { gain, offset, input: input.texture(), output: output.surface() })
    }

    fn add_to(cx: &mut Frame<Self>, input: &Image<Self>, total: &mut Image<Self>) -> Result<()> {
        cx.launch(steps_slang::AddTo { input: input.texture(), total: total.surface() })
    }
}

#[spg::node]
pub(super) fn affine<A: Steps>(
    cx: &mut Frame<A>,
    input: &Image<A>,
    #[default(1.0)] gain: f32,
    #[default(0.0)] offset: f32,
) -> Result<Image<A>> {
    let mut output = cx.image(input.size())?;
    A::affine(cx, input, &mut output, gain, offset)?;
    Ok(output)
}

/// Two launches, or one if `second` is left out.
#[spg::node]
pub(super) fn sum<A: Steps>(cx: &mut Frame<A>, first: &Image<A>, second: Option<&Image<A>>) -> Result<Image<A>> {
    let mut total = affine(cx, first, 1.0, 0.0)?;
    second.map_or(Ok(()), |second| A::add_to(cx, second, &mut total))?;
    Ok(total)
}

#[spg::node]
pub(super) fn running_total<A: Steps>(
    cx: &mut Frame<A>,
    input: &Image<A>,
    total: &mut State<Image<A>>,
) -> Result<Image<A>> {
    let so_far = total.get(cx, input.size())?;
    A::add_to(cx, input, so_far)?;
    total.output()
}

/// Passes its input on, or fails when told to.
#[spg::node]
pub(super) fn gate<A: Steps>(cx: &mut Frame<A>, input: &Image<A>, closed: bool) -> Result<Image<A>> {
    if closed {
        return Err(spg::Error::other("the gate is closed"));
    }
    affine(cx, input, 1.0, 0.0)
}

/// `start`, `start + 1` and so on, for each texel.
pub(super) fn ramp(size: Size2D, start: f32) -> Vec<f32> {
    (0..size.width * size.height).map(|index| start + index as f32).collect()
}

pub(super) fn mapped(size: Size2D, start: f32, apply: impl Fn(f32) -> f32) -> Vec<f32> {
    ramp(size, start).into_iter().map(apply).collect()
}

/// A graph with one input, which holds the ramp from 0.
pub(super) fn graph_with_input<A: Api>(device: &Device<A>) -> Result<(Graph, Port<Image<A>>)> {
    let mut graph = Graph::new(device);
    let input = graph.input("ramp");
    graph.upload(input, SIZE, &ramp(SIZE, 0.0))?;
    Ok((graph, input))
}

pub(super) fn run_and_read<A: Api>(graph: &mut Graph, output: Output<Image<A>>) -> Result<Vec<f32>> {
    graph.run()?;
    graph.get(output)?.read()
}

/// A second handle to the same texture, as a graph gives out.
pub(super) fn shared<A: Steps>(device: &Device<A>, image: &Image<A>) -> Result<Image<A>> {
    let mut graph = Graph::new(device);
    let input = graph.input("image");
    let output = graph.output(input);
    graph.feed(input, image)?;
    graph.get(output)
}

pub(super) const POINT: Size2D = Size2D { width: 1, height: 1 };

#[track_caller]
pub(super) fn assert_mentions<T>(result: Result<T>, parts: &[&str]) {
    let error = result.err().expect("it should fail").to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}
