//! Ports whose length changes from frame to frame, and loops that start from given values.

use spg::prelude::*;
use spg::{Api, Result};
use spg_tests::counts;

use super::nodes::*;

on_both!(
    a_history_keeps_sweeps_of_other_lengths,
    a_loop_starts_from_given_values,
    a_loop_may_grow,
    an_output_outlasts_a_failed_frame_of_another_length
);

fn a_history_keeps_sweeps_of_other_lengths<A: Steps>(_: Device<A>) -> Result<()> {
    let device = spg_tests::steady::<A>();
    let mut graph = Graph::new(&device);
    let sweep = graph.input::<Buffer<u8, A>>("sweep");
    let earlier = graph.previous_any_size(sweep, 2);
    let earlier = graph.output(earlier);
    let (mut random, mut sweeps) = (fastrand::Rng::with_seed(3), Vec::<Vec<u8>>::new());
    for frame in 0_usize..120 {
        let length = if frame == 4 { 0 } else { random.usize(900..1100) };
        sweeps.push((0..length).map(|_| random.u8(..)).collect());
        graph.upload(sweep, length, &sweeps[frame])?;
        graph.run()?;
        let expected = frame.checked_sub(2).map_or(vec![0; length], |then| sweeps[then].clone());
        assert_eq!(graph.get(earlier)?.read()?, expected, "frame {frame}");
    }
    let [allocations, ..] = counts(&device);
    assert!(allocations < 20, "{allocations} allocations, for lengths that vary only a little");
    Ok(())
}

fn a_loop_starts_from_given_values<A: Steps>(device: Device<A>) -> Result<()> {
    let mut graph = Graph::new(&device);
    let (past, feedback) = graph.feedback_from(device.image_from(POINT, &[3.0])?, 2);
    let doubled = graph.add(AffineNode { input: past }.gain(2.0));
    graph.close(feedback, doubled);
    let (past, doubled) = (graph.output(past), graph.output(doubled));
    for _ in 0..2 {
        for expected in [6.0, 6.0, 12.0, 12.0, 24.0] {
            assert_eq!(run_and_read(&mut graph, doubled)?, [expected]);
            graph.get(past)?.write(&[-1.0])?;
        }
        graph.reset()?;
    }
    Ok(())
}

#[spg::node]
fn append<A: Api>(cx: &mut Frame<A>, front: &Buffer<u32, A>, back: &Buffer<u32, A>) -> Result<Buffer<u32, A>> {
    let mut both = cx.buffer(front.len() + back.len())?;
    let [mut first, mut second] = both.split_at_mut(front.len())?;
    cx.copy(front, &mut first)?;
    cx.copy(back, &mut second)?;
    Ok(both)
}

fn a_loop_may_grow<A: Steps>(device: Device<A>) -> Result<()> {
    let mut graph = Graph::new(&device);
    let (back, (front, feedback)) = (graph.input("sweep"), graph.feedback_from(device.buffer(0)?, 1));
    let map = graph.add(AppendNode { front, back });
    graph.close(feedback, map);
    let (map, mut expected) = (graph.output(map), Vec::new());
    for length in [3, 1, 0, 2, 5, 1, 1, 1] {
        let sweep: Vec<u32> = (expected.len() as u32..).take(length).collect();
        graph.upload(back, length, &sweep)?;
        graph.run()?;
        expected.extend(sweep);
        assert_eq!(graph.get(map)?.read()?, expected);
    }
    Ok(())
}

fn an_output_outlasts_a_failed_frame_of_another_length<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, image) = graph_with_input(&device)?;
    let (sweep, closed) = (graph.input("sweep"), graph.variable(false));
    let twice = graph.add(AppendNode::<A> { front: sweep, back: sweep });
    let passed = graph.add(GateNode { input: image, closed: closed.into() });
    let (twice, _) = (graph.output(twice), graph.output(passed));
    graph.upload(sweep, 3, &[1, 2, 3])?;
    graph.run()?;
    graph.set(closed, true)?;
    for length in [2, 3, 50, 70, 100, 200].into_iter().chain([1; 100]) {
        graph.upload(sweep, length, &vec![9; length])?;
        assert_mentions(graph.run(), &["the gate is closed"]);
        assert_eq!(graph.get(twice)?.read()?, [1, 2, 3, 1, 2, 3], "after a sweep of {length}");
    }
    Ok(())
}
