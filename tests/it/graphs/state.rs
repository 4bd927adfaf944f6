//! Memory, stateful outputs, history and feedback.

use spg::Result;
use spg::prelude::*;

use super::nodes::*;

on_both!(
    state_is_zeroed_and_kept_while_its_size_holds,
    history_reaches_eight_frames_back,
    history_starts_anew_after_a_change_of_size,
    history_copies_what_is_written_in_place,
    a_port_can_depend_on_its_own_past,
    writing_to_an_output_leaves_the_history_alone,
    history_copies_an_output_that_is_fed_back,
);

const OTHER_SIZE: Size2D = Size2D { width: 3, height: 2 };

fn state_is_zeroed_and_kept_while_its_size_holds<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let total = graph.add(RunningTotalNode { input });
    let output = graph.output(total);
    for size in [SIZE, OTHER_SIZE, SIZE] {
        graph.upload(input, size, &ramp(size, 1.0))?;
        for frames in [1.0, 2.0, 3.0] {
            assert_eq!(run_and_read(&mut graph, output)?, mapped(size, 1.0, |x| x * frames));
        }
    }
    Ok(())
}

fn history_reaches_eight_frames_back<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let doubled = graph.add(AffineNode { input }.gain(2.0));
    let outputs =
        [(input, 1, 1.0), (doubled, 1, 2.0), (doubled, 3, 2.0), (doubled, 8, 2.0)].map(|(port, back, gain)| {
            let past = graph.previous(port, back);
            let copy = graph.add(AffineNode { input: past });
            (graph.output(copy), back, gain)
        });
    for frame in 0..30 {
        graph.upload(input, SIZE, &ramp(SIZE, frame as f32))?;
        graph.run()?;
        for (output, back, gain) in outputs {
            let expected = mapped(SIZE, frame as f32 - back as f32, |x| if frame < back { 0.0 } else { x * gain });
            assert_eq!(graph.get(output)?.read()?, expected, "frame {frame}, {back} back");
        }
    }
    Ok(())
}

fn history_starts_anew_after_a_change_of_size<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let past = graph.previous(input, 2);
    let output = graph.output(past);
    for (size, remembers) in
        [(SIZE, false), (SIZE, false), (SIZE, true), (OTHER_SIZE, false), (SIZE, false), (SIZE, false), (SIZE, true)]
    {
        graph.upload(input, size, &ramp(size, 1.0))?;
        assert_eq!(run_and_read(&mut graph, output)?, mapped(size, 1.0, |x| if remembers { x } else { 0.0 }));
    }
    Ok(())
}

fn history_copies_what_is_written_in_place<A: Steps>(device: Device<A>) -> Result<()> {
    let mut graph = Graph::new(&device);
    let input = graph.input("camera");
    let total = graph.add(RunningTotalNode { input });
    let [past_input, past_total] = [input, total].map(|port| {
        let past = graph.previous(port, 1);
        graph.output(past)
    });
    let mut camera = device.image(SIZE)?;
    graph.feed(input, &camera)?;
    for (value, input_before, total_before) in
        [(1.0, 0.0, 0.0), (10.0, 1.0, 1.0), (100.0, 10.0, 11.0), (0.0, 100.0, 111.0)]
    {
        camera.write(&mapped(SIZE, 0.0, |_| value))?;
        assert_eq!(run_and_read(&mut graph, past_input)?, mapped(SIZE, 0.0, |_| input_before));
        assert_eq!(graph.get(past_total)?.read()?, mapped(SIZE, 0.0, |_| total_before));
    }
    Ok(())
}

fn a_port_can_depend_on_its_own_past<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let (before, feedback) = graph.feedback(input, 1);
    let faded = graph.add(AffineNode { input: before }.gain(0.5));
    let trail = graph.add(SumNode { first: input, second: Some(faded) });
    graph.close(feedback, trail);
    let output = graph.output(trail);
    for factor in [1.0, 1.5, 1.75, 1.875, 1.9375] {
        assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| x * factor));
    }
    Ok(())
}

fn writing_to_an_output_leaves_the_history_alone<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let doubled = graph.add(AffineNode { input }.gain(2.0));
    let mut outputs = Vec::new();
    for (port, gain) in [(input, 1.0), (doubled, 2.0)] {
        for back in 0..3 {
            let port = if back == 0 { port } else { graph.previous(port, back) };
            outputs.push((graph.output(port), back, gain));
        }
    }
    for frame in 0..6 {
        graph.upload(input, SIZE, &ramp(SIZE, frame as f32))?;
        graph.run()?;
        for &(output, back, gain) in &outputs {
            let expected = mapped(SIZE, frame as f32 - back as f32, |x| if frame < back { 0.0 } else { x * gain });
            assert_eq!(graph.get(output)?.read()?, expected, "frame {frame}, {back} back");
        }
        outputs.iter().try_for_each(|&(output, ..)| graph.get(output)?.write(&ramp(SIZE, -1000.0)))?;
    }
    Ok(())
}

fn history_copies_an_output_that_is_fed_back<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let (copy, past) = (graph.add(AffineNode { input }), graph.previous(input, 1));
    let past = graph.add(AffineNode { input: past });
    let (copy, past) = (graph.output(copy), graph.output(past));
    graph.run()?;
    let mut ours = graph.get(copy)?;
    graph.feed(input, &ours)?;
    graph.run()?;
    ours.write(&ramp(SIZE, -1000.0))?;
    assert_eq!(run_and_read(&mut graph, past)?, ramp(SIZE, 0.0));
    Ok(())
}
