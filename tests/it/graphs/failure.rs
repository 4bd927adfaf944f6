//! Frames that fail, and mistakes that types cannot catch.

use spg::prelude::*;
use spg::{Api, Result};

use super::nodes::*;

on_both!(a_failed_frame_names_its_node_and_changes_nothing, a_failed_frame_takes_host_memory_back);

fn a_failed_frame_names_its_node_and_changes_nothing<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let closed = graph.variable(false);
    let total = graph.add(RunningTotalNode { input });
    let before = graph.previous(total, 1);
    let both = graph.add(SumNode { first: total, second: Some(before) });
    let gated = graph.add(GateNode { input: both, closed: closed.into() });
    let output = graph.output(gated);
    graph.run()?;
    assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| 3.0 * x));

    // A new size would start the state and the history anew, if the frame counted.
    graph.set(closed, true)?;
    graph.upload(input, Size2D { width: 2, height: 2 }, &[9.0; 4])?;
    for _ in 0..2 {
        assert_eq!(graph.run().unwrap_err().to_string(), "node `gate`: the gate is closed");
        assert_eq!(graph.get(output)?.read()?, mapped(SIZE, 0.0, |x| 3.0 * x));
    }

    graph.set(closed, false)?;
    graph.upload(input, SIZE, &ramp(SIZE, 0.0))?;
    assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| 5.0 * x));
    Ok(())
}

#[spg::node]
fn count_calls<A: Steps>(cx: &mut Frame<A>, input: &Image<A>, calls: &mut u16) -> Result<Image<A>> {
    *calls += 1;
    affine(cx, input, 0.0, (*calls).into())
}

fn a_failed_frame_takes_host_memory_back<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let closed = graph.variable(false);
    let calls = graph.add(CountCallsNode { input });
    let gated = graph.add(GateNode { input: calls, closed: closed.into() });
    let output = graph.output(gated);
    for fails in [false, true, true, false] {
        graph.set(closed, fails)?;
        assert_eq!(graph.run().is_err(), fails);
    }
    assert_eq!(graph.get(output)?.read()?[0], 2.0);
    Ok(())
}

/// The error of running a graph with one fed input, after `wire` has given it an output.
fn refusal<A: Api>(wire: impl FnOnce(&mut Graph, Port<Image<Cuda>>) -> Port<Image<A>>) -> String {
    let (mut graph, input) = graph_with_input(&spg_tests::cuda()).unwrap();
    let port = wire(&mut graph, input);
    graph.output(port);
    graph.run().unwrap_err().to_string()
}

#[test]
fn wiring_mistakes_name_the_fix() {
    let two_unfed = refusal::<Cuda>(|graph, _| {
        let (first, second) = (graph.input("left"), graph.input("right"));
        graph.add(SumNode { first, second: Some(second) })
    });
    assert_eq!(two_unfed, "the graph needs `left`, `right`; call `feed` or `upload` before `run`");
    assert_eq!(
        refusal(|graph, input| graph.previous(input, 9)),
        "a port is remembered for 1 to 8 frames, but 9 were asked for"
    );
    assert_eq!(refusal(|graph, input| graph.feedback(input, 1).0), "a feedback loop is open; close it with `close`");
    let (_, foreign) = graph_with_input(&spg_tests::cuda()).unwrap();
    assert_eq!(
        refusal(|graph, _| graph.add(AffineNode { input: foreign })),
        "a port of another graph was used; get its output there, and feed that to an input here"
    );
    let on_vulkan = spg_tests::vulkan().image(SIZE).unwrap();
    let no_device = refusal::<Vulkan>(|graph, _| {
        let input = graph.input("other");
        graph.feed(input, &on_vulkan).unwrap();
        graph.add(AffineNode { input })
    });
    assert_eq!(no_device, "node `affine`: the graph has no Vulkan device; give it one with `add_device`");
}

#[test]
fn a_refused_upload_keeps_the_input() -> Result<()> {
    let (mut graph, input) = graph_with_input(&spg_tests::cuda())?;
    let copy = graph.add(AffineNode { input });
    let output = graph.output(copy);
    assert_eq!(graph.get(output).unwrap_err().to_string(), "no frame has computed this output yet; call `run` first");
    assert_eq!(
        graph.upload(input, SIZE, &[1.0; 3]).unwrap_err().to_string(),
        "input `ramp`: a float 2D texture of 19×5 holds 95 elements, but the data has 3; give one for each, row by row"
    );
    assert_eq!(
        graph.upload(copy, SIZE, &ramp(SIZE, 1.0)).unwrap_err().to_string(),
        "node `affine` computes this port, so it cannot be fed; feed a port that `input` made"
    );
    assert_eq!(run_and_read(&mut graph, output)?, ramp(SIZE, 0.0));
    Ok(())
}

#[test]
fn a_state_fed_back_to_its_own_node_is_refused() -> Result<()> {
    let (mut graph, input) = graph_with_input(&spg_tests::cuda())?;
    let total = graph.add(RunningTotalNode { input });
    let output = graph.output(total);
    graph.run()?;
    graph.feed(input, &graph.get(output)?)?;
    let error = graph.run().unwrap_err().to_string();
    assert!(error.contains("parameters `total` and `input` got the same float 2D texture of 19×5"), "{error}");
    Ok(())
}
