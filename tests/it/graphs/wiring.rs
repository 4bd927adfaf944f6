//! Chains, fan-out, joins, values, and nodes of every shape.

use std::marker::PhantomData;

use spg::prelude::*;
use spg::{Api, Result};

use super::nodes::*;

on_both!(
    a_node_is_callable_by_itself,
    branches_fan_out_and_join,
    values_and_sizes_change_between_frames,
    only_nodes_that_lead_to_an_output_run,
    a_node_may_have_no_input_or_several_outputs,
    a_composite_travels_as_one_port,
    a_node_may_read_back,
    a_held_output_is_left_alone,
    each_node_has_a_time,
);

fn a_node_is_callable_by_itself<A: Steps>(device: Device<A>) -> Result<()> {
    let input = device.image_from(SIZE, &ramp(SIZE, 0.0))?;
    let output = device.run(|cx| affine(cx, &input, 3.0, 1.0))?;
    assert_eq!(output.read()?, mapped(SIZE, 0.0, |x| 3.0 * x + 1.0));
    Ok(())
}

fn branches_fan_out_and_join<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let doubled = graph.add(AffineNode { input }.gain(2.0));
    let left = graph.add(AffineNode { input: doubled }.offset(5.0));
    let right = graph.add(AffineNode { input: doubled }.gain(4.0).offset(1.0));
    let joined = graph.add(SumNode { first: left, second: Some(right) });
    let alone = graph.add(SumNode { first: doubled, second: None });
    let (joined, alone) = (graph.output(joined), graph.output(alone));
    for _ in 0..4 {
        assert_eq!(run_and_read(&mut graph, joined)?, mapped(SIZE, 0.0, |x| 10.0 * x + 6.0));
        assert_eq!(graph.get(alone)?.read()?, mapped(SIZE, 0.0, |x| 2.0 * x));
    }
    Ok(())
}

fn values_and_sizes_change_between_frames<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let gain = graph.variable(1.0);
    let scaled = graph.add(AffineNode { input }.gain(gain));
    let moved = graph.add(AffineNode { input: scaled }.offset(0.5));
    let output = graph.output(moved);
    for frame in 0..12 {
        let size = Size2D { width: 1 + frame / 3 * 11, height: 40 - frame / 2 };
        graph.upload(input, size, &ramp(size, 7.0))?;
        graph.set(gain, frame as f32)?;
        assert_eq!(run_and_read(&mut graph, output)?, mapped(size, 7.0, |x| x * frame as f32 + 0.5), "frame {frame}");
    }
    Ok(())
}

fn only_nodes_that_lead_to_an_output_run<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let never_fed = graph.input::<Image<A>>("never fed");
    let failing = graph.add(GateNode { input, closed: true.into() });
    graph.add(SumNode { first: failing, second: Some(never_fed) });
    let copy = graph.add(AffineNode { input });
    let output = graph.output(copy);
    assert_eq!(run_and_read(&mut graph, output)?, ramp(SIZE, 0.0));
    Ok(())
}

#[spg::node]
fn frame_number<A: Api>(cx: &mut Frame<A>, size: Size2D, #[default(&[0.0])] offsets: &[f32]) -> Result<Image<A>> {
    let start = cx.index() as f32 + offsets.iter().sum::<f32>();
    cx.image_from(size, &ramp(size, start))
}

#[derive(spg::Outputs)]
struct Signs<A: Api> {
    same: Image<A>,
    negated: Image<A>,
}

#[spg::node]
fn signs<A: Steps>(cx: &mut Frame<A>, input: &Image<A>) -> Result<Signs<A>> {
    Ok(Signs { same: affine(cx, input, 1.0, 0.0)?, negated: affine(cx, input, -1.0, 0.0)? })
}

fn a_node_may_have_no_input_or_several_outputs<A: Steps>(device: Device<A>) -> Result<()> {
    let mut graph = Graph::new(&device);
    let source = graph.add(FrameNumberNode { size: SIZE.into(), types: PhantomData::<A> }.offsets(vec![10.0, 20.0]));
    let SignsPorts { same, negated } = graph.add(SignsNode { input: source });
    let (same, negated) = (graph.output(same), graph.output(negated));
    for frame in 0..3 {
        assert_eq!(run_and_read(&mut graph, same)?, ramp(SIZE, 30.0 + frame as f32));
        assert_eq!(graph.get(negated)?.read()?, mapped(SIZE, 30.0 + frame as f32, |x| -x));
    }
    Ok(())
}

/// A depth image with its unit.
#[derive(spg::Composite)]
pub(super) struct Depth<A: Api> {
    pub(super) raw_depth: Image<A>,
    #[param]
    pub(super) metres_per_unit: f32,
}

#[spg::node]
pub(super) fn in_metres<A: Steps>(cx: &mut Frame<A>, depth: &Depth<A>) -> Result<Depth<A>> {
    Ok(Depth { raw_depth: affine(cx, &depth.raw_depth, depth.metres_per_unit, 0.0)?, metres_per_unit: 1.0 })
}

fn a_composite_travels_as_one_port<A: Steps>(device: Device<A>) -> Result<()> {
    let mut graph = Graph::new(&device);
    let depth = graph.input("depth");
    let metres = graph.add(InMetresNode { depth });
    let output = graph.output(metres);
    graph.feed(depth, &Depth { raw_depth: device.image_from(SIZE, &ramp(SIZE, 0.0))?, metres_per_unit: 0.25 })?;
    graph.run()?;
    let Depth { raw_depth, metres_per_unit } = graph.get(output)?;
    assert_eq!((raw_depth.read()?, metres_per_unit), (mapped(SIZE, 0.0, |x| x / 4.0), 1.0));
    Ok(())
}

#[spg::node]
fn subtract_last<A: Steps>(cx: &mut Frame<A>, input: &Image<A>) -> Result<Image<A>> {
    let refusal = input.read().unwrap_err().to_string();
    assert!(refusal.ends_with("inside a node, call `cx.read(..)`, which keeps the order"), "{refusal}");
    let last = cx.read(input)?.pop().unwrap();
    affine(cx, input, 1.0, -last)
}

fn a_node_may_read_back<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let gain = graph.variable(1.0);
    let scaled = graph.add(AffineNode { input }.gain(gain));
    let lowered = graph.add(SubtractLastNode { input: scaled });
    let output = graph.output(lowered);
    for factor in [1.0, 2.0, 3.0] {
        graph.set(gain, factor)?;
        assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| (x - 94.0) * factor));
    }
    Ok(())
}

fn a_held_output_is_left_alone<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let offset = graph.variable(0.0);
    let moved = graph.add(AffineNode { input }.offset(offset));
    let output = graph.output(moved);
    let mut held = Vec::new();
    for frame in 0..4 {
        graph.set(offset, frame as f32)?;
        graph.run()?;
        held.push(graph.get(output)?);
    }
    drop(graph);
    for (frame, image) in held.iter().enumerate() {
        assert_eq!(image.read()?, ramp(SIZE, frame as f32));
    }
    Ok(())
}

fn each_node_has_a_time<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let first = graph.add(AffineNode { input });
    let second = graph.add(AffineNode { input: first });
    let total = graph.add(SumNode { first, second: Some(second) });
    let output = graph.output(total);
    graph.run()?;
    assert!(graph.node_times()?.is_empty());
    graph.measure_nodes(true);
    assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| 2.0 * x));
    let names: Vec<String> = graph.node_times()?.into_iter().map(|node| node.name).collect();
    assert_eq!(names, ["affine", "affine #2", "sum"]);
    Ok(())
}

#[test]
fn a_graph_draws_itself() {
    let mut graph = Graph::new(&spg_tests::cuda());
    let input = graph.input::<Image<Cuda>>("say \"hi\"");
    let before = graph.previous(input, 2);
    let total = graph.add(SumNode { first: input, second: Some(before) });
    graph.output(total);
    let graphviz = r#"digraph spg {
    rankdir=LR;
    in0 [label="say \"hi\"", shape=ellipse];
    n0 [label="2 frames ago", shape=box];
    n1 [label="sum (CUDA)", shape=box];
    out2 [label="output", shape=ellipse];
    in0 -> n0 [label="", style=dashed];
    in0 -> n1 [label="first"];
    n0 -> n1 [label="second"];
    n1 -> out2 [label=""];
}
"#;
    let mermaid = r#"flowchart LR
    in0(["say #34;hi#34;"])
    n0["2 frames ago"]
    n1["sum (CUDA)"]
    out2(["output"])
    in0 -.-> n0
    in0 -->|"first"| n1
    n0 -->|"second"| n1
    n1 --> out2
"#;
    assert_eq!((graph.to_graphviz().as_str(), graph.to_mermaid().as_str()), (graphviz, mermaid));
}

#[test]
fn a_graph_can_move_to_another_thread() -> Result<()> {
    let (mut graph, input) = graph_with_input(&spg_tests::cuda())?;
    let doubled = graph.add(AffineNode { input }.gain(2.0));
    let output = graph.output(doubled);
    graph.run()?;
    let read = std::thread::spawn(move || run_and_read(&mut graph, output)).join().unwrap()?;
    assert_eq!(read, mapped(SIZE, 0.0, |x| 2.0 * x));
    Ok(())
}
