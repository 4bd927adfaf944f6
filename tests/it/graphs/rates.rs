//! Frames that run only what follows from the new inputs.

use spg::prelude::*;
use spg::{DeviceKind, Output, Result};
use spg_tests::counts;

use super::nodes::*;

on_both!(
    each_branch_keeps_its_own_pace,
    a_failed_frame_loses_no_input,
    a_loop_that_two_sensors_drive_advances_with_either,
    a_node_without_inputs_runs_when_it_is_needed,
    a_branch_that_still_waits_runs_no_node_twice,
    an_output_waits_for_its_sensor,
    frames_of_several_kinds_make_nothing,
    random_graphs_do_what_a_model_does,
);

fn graph_of<A: Steps, const SENSORS: usize>(device: &Device<A>) -> (Graph, [Port<Image<A>>; SENSORS]) {
    let mut graph = Graph::new(device);
    graph.follow_new_inputs(true);
    let inputs = std::array::from_fn(|index| graph.input(&format!("sensor {index}")));
    (graph, inputs)
}

/// Its one texel and whether that is new, or `None` if no frame has given it.
fn seen<A: Steps>(graph: &Graph, output: Output<Image<A>>) -> Option<(f32, bool)> {
    assert!(graph.get(output).is_ok() || !graph.is_new(output));
    graph.get(output).ok().map(|image| (image.read().unwrap()[0], graph.is_new(output)))
}

fn run<A: Steps>(graph: &mut Graph, arrivals: &[(Port<Image<A>>, f32)]) -> Result<()> {
    arrivals.iter().try_for_each(|&(input, value)| graph.upload(input, POINT, &[value]))?;
    graph.run()
}

#[spg::node]
fn both<A: Steps>(cx: &mut Frame<A>, first: &Image<A>, second: &Image<A>) -> Result<Image<A>> {
    sum(cx, first, Some(second))
}

fn each_branch_keeps_its_own_pace<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, [camera, lidar]) = graph_of(&device);
    let exposed = graph.add(RunningTotalNode { input: camera });
    let scaled = graph.add(AffineNode { input: lidar }.gain(100.0));
    let last_sweep = graph.previous(scaled, 1);
    let fused = graph.add(BothNode { first: exposed, second: scaled });
    let fused_if_possible = graph.add(SumNode { first: exposed, second: Some(scaled) });
    let outputs = [last_sweep, fused, fused_if_possible].map(|port| graph.output(port));
    let mut frame = |arrivals: &[_]| run(&mut graph, arrivals).map(|()| outputs.map(|output| seen(&graph, output)));

    let (new, old) = (|value| Some((value, true)), |value| Some((value, false)));
    assert_eq!(frame(&[])?, [None; 3]);
    assert_eq!(frame(&[(camera, 1.0)])?, [None, None, new(1.0)]);
    assert_eq!(frame(&[(camera, 2.0)])?, [None, None, new(3.0)]);
    assert_eq!(frame(&[(lidar, 1.0)])?, [new(0.0), new(103.0), new(103.0)]);
    assert_eq!(frame(&[(camera, 4.0)])?, [old(0.0), new(107.0), new(107.0)]);
    assert_eq!(frame(&[])?, [old(0.0), old(107.0), old(107.0)]);
    assert_eq!(frame(&[(camera, 1.0), (lidar, 2.0)])?, [new(100.0), new(208.0), new(208.0)]);
    assert_eq!(frame(&[(lidar, 3.0)])?, [new(200.0), new(308.0), new(308.0)]);
    Ok(())
}

fn a_failed_frame_loses_no_input<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, [camera, lidar]) = graph_of(&device);
    let closed = graph.variable(false);
    let [first, second] = [camera, lidar].map(|input| graph.add(RunningTotalNode { input }));
    let fused = graph.add(BothNode { first, second });
    let passed = graph.add(GateNode { input: fused, closed: closed.into() });
    let output = graph.output(passed);
    run(&mut graph, &[(camera, 1.0), (lidar, 10.0)])?;
    graph.set(closed, true)?;
    assert_mentions(run(&mut graph, &[(lidar, 20.0)]), &["the gate is closed"]);
    assert_eq!(seen(&graph, output), Some((11.0, false)));
    graph.set(closed, false)?;
    graph.run()?;
    assert_eq!(seen(&graph, output), Some((31.0, true)));
    Ok(())
}

fn a_loop_that_two_sensors_drive_advances_with_either<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, [camera, lidar]) = graph_of(&device);
    let (past, feedback) = graph.feedback_from(device.image_from(POINT, &[1000.0])?, 1);
    let predicted = graph.add(BothNode { first: past, second: camera });
    let corrected = graph.add(SumNode { first: predicted, second: Some(lidar) });
    graph.close(feedback, corrected);
    let output = graph.output(corrected);
    for (arrival, expected) in [((camera, 1.0), 1001.0), ((lidar, 10.0), 1012.0), ((camera, 2.0), 1024.0)] {
        run(&mut graph, &[arrival])?;
        assert_eq!(seen(&graph, output), Some((expected, true)));
    }
    Ok(())
}

#[spg::node]
fn ticks<A: Steps>(cx: &mut Frame<A>, step: f32, so_far: &mut f32) -> Result<Image<A>> {
    *so_far += step;
    cx.image_from(POINT, &[*so_far])
}

fn a_node_without_inputs_runs_when_it_is_needed<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, [camera]) = graph_of(&device);
    let step = graph.variable(1.0);
    let [clock, count] =
        [1.0.into(), step.into()].map(|step| graph.add(TicksNode::<A> { step, types: Default::default() }));
    let stamped = graph.add(BothNode { first: camera, second: count });
    let outputs = [clock, stamped].map(|port| graph.output(port));
    run(&mut graph, &[(camera, 100.0)])?;
    graph.set(step, 5.0)?;
    graph.run()?;
    assert_eq!(outputs.map(|output| seen(&graph, output)), [Some((2.0, true)), Some((101.0, false))]);
    run(&mut graph, &[(camera, 200.0)])?;
    assert_eq!(outputs.map(|output| seen(&graph, output)), [Some((3.0, true)), Some((206.0, true))]);
    Ok(())
}

fn a_branch_that_still_waits_runs_no_node_twice<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, [camera, left, right]) = graph_of(&device);
    let stereo = graph.add(BothNode { first: left, second: right });
    let fused = graph.add(SumNode { first: camera, second: Some(stereo) });
    let total = graph.add(RunningTotalNode { input: fused });
    let both = graph.add(BothNode { first: total, second: left });
    let output = graph.output(both);
    run(&mut graph, &[(camera, 1.0), (left, 10.0)])?;
    run(&mut graph, &[(left, 20.0)])?;
    assert_eq!(seen(&graph, output), Some((21.0, true)));
    Ok(())
}

fn an_output_waits_for_its_sensor<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, [camera]) = graph_of(&device);
    let (past, feedback) = graph.feedback_from(device.image_from(POINT, &[100.0])?, 1);
    let total = graph.add(RunningTotalNode { input: camera });
    let next = graph.add(BothNode { first: past, second: total });
    graph.close(feedback, next);
    let past = graph.output(past);
    graph.run()?;
    assert_eq!(seen(&graph, past), None);
    run(&mut graph, &[(camera, 1.0)])?;
    let added_later = graph.output(total);
    graph.run()?;
    run(&mut graph, &[(camera, 2.0)])?;
    assert_eq!([past, added_later].map(|output| seen(&graph, output)), [Some((101.0, true)), Some((3.0, true))]);
    Ok(())
}

fn frames_of_several_kinds_make_nothing<A: Steps>(_: Device<A>) -> Result<()> {
    let device = spg_tests::steady::<A>();
    let (mut graph, inputs) = graph_of::<A, 3>(&device);
    // The slowest sits out more frames than a pool keeps what is idle. Each has its own size and number of launches.
    let sensors = [(1, 2), (5, 3), (150, 7)];
    let images = sensors.map(|(_, width)| device.image::<f32, _>(Size2D { width, height: 1 }).unwrap());
    for (input, (_, nodes)) in inputs.into_iter().zip(sensors) {
        let last = (0..nodes).fold(input, |input, _| graph.add(AffineNode { input }));
        graph.output(last);
    }
    let mut run = |frames: std::ops::Range<usize>| {
        frames.into_iter().try_for_each(|frame| {
            let mut due = (0..3).filter(|&sensor| frame % sensors[sensor].0 == 0);
            due.try_for_each(|sensor| graph.feed(inputs[sensor], &images[sensor])).and_then(|()| graph.run())
        })
    };
    run(0..301)?;
    let [allocations, objects, submissions] = counts(&device);
    run(301..601)?;
    let submits = if device.info().kind() == DeviceKind::Simulator { 0 } else { 300 };
    assert_eq!(counts(&device), [allocations, objects, submissions + submits]);
    Ok(())
}

/// A port of the model, in which every port keeps what it last held. The numbers are earlier ports.
#[derive(Clone, Copy, Debug)]
enum Model {
    Input,
    Double(usize),
    Total(usize),
    Both(usize, usize),
    Optional(usize, usize),
    Previous(usize),
}

fn random_graphs_do_what_a_model_does<A: Steps>(device: Device<A>) -> Result<()> {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut graph, inputs) = graph_of::<A, 3>(&device);
        let (mut ports, mut model) = (inputs.to_vec(), vec![Model::Input; 3]);
        for _ in 0..9 {
            let (a, b) = (random.usize(..ports.len()), random.usize(..ports.len()));
            let (port, kind) = match random.u8(..5) {
                0 => (graph.add(AffineNode { input: ports[a] }.gain(2.0)), Model::Double(a)),
                1 => (graph.add(RunningTotalNode { input: ports[a] }), Model::Total(a)),
                2 => (graph.add(BothNode { first: ports[a], second: ports[b] }), Model::Both(a, b)),
                3 => (graph.add(SumNode { first: ports[a], second: Some(ports[b]) }), Model::Optional(a, b)),
                _ => (graph.previous(ports[a], 1), Model::Previous(a)),
            };
            ports.push(port);
            model.push(kind);
        }
        let outputs = [11, 10, random.usize(3..10)].map(|index| (index, graph.output(ports[index])));
        let mut held: Vec<Option<f32>> = vec![None; ports.len()];
        for frame in 0..10 {
            let (before, mut is_new) = (held.clone(), vec![false; ports.len()]);
            for (index, kind) in model.iter().enumerate() {
                let value = match *kind {
                    Model::Input => (random.u8(..3) == 0).then(|| f32::from(random.u8(1..4))),
                    Model::Double(a) if is_new[a] => held[a].map(|a| 2.0 * a),
                    Model::Total(a) if is_new[a] => held[a].map(|a| a + held[index].unwrap_or(0.0)),
                    Model::Both(a, b) if is_new[a] || is_new[b] => held[a].zip(held[b]).map(|(a, b)| a + b),
                    Model::Optional(a, b) if is_new[a] || is_new[b] => held[a].map(|a| a + held[b].unwrap_or(0.0)),
                    Model::Previous(a) if is_new[a] => Some(before[a].unwrap_or(0.0)),
                    _ => None,
                };
                is_new[index] = value.is_some();
                held[index] = value.or(held[index]);
            }
            let arrivals = (0..3).filter(|&input| is_new[input]).map(|input| (ports[input], held[input].unwrap()));
            run(&mut graph, &arrivals.collect::<Vec<_>>())?;
            for (index, output) in outputs {
                let expected = held[index].map(|value| (value, is_new[index]));
                assert_eq!(seen(&graph, output), expected, "seed {seed}, frame {frame}, port {index} of {model:?}");
            }
        }
    }
    Ok(())
}
