//! Work on the host at its place in a frame.

use std::sync::mpsc;

use spg::prelude::*;
use spg::{Result, SimulatorOptions};

use super::nodes::*;

on_both!(
    host_work_sees_this_frame_and_feeds_the_next_kernel,
    host_work_takes_views_and_any_elements,
    a_frame_that_fails_while_it_is_recorded_runs_no_host_work,
    host_work_that_fails_names_its_node,
    host_work_cannot_get_round_the_order,
);

#[spg::node]
fn reverse<A: Steps>(cx: &mut Frame<A>, input: &Image<A>) -> Result<Image<A>> {
    let mut output = cx.image(input.size())?;
    cx.on_host((input, &mut output), |(input, output)| {
        output.copy_from_slice(input);
        output.reverse();
        Ok(())
    })?;
    Ok(output)
}

fn host_work_sees_this_frame_and_feeds_the_next_kernel<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let offset = graph.variable(0.0);
    let before = graph.add(AffineNode { input }.offset(offset));
    let reversed = graph.add(ReverseNode { input: before });
    let after = graph.add(AffineNode { input: reversed }.gain(2.0));
    let output = graph.output(after);
    for frame in [1.0, 2.0, 3.0, 4.0] {
        graph.set(offset, frame)?;
        assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| 2.0 * (94.0 - x + frame)));
    }
    Ok(())
}

fn host_work_takes_views_and_any_elements<A: Steps>(device: Device<A>) -> Result<()> {
    let mut bytes = device.buffer_from(&[1_u8, 2, 3, 4, 5, 6, 7])?;
    let (flags, mut triples) =
        (device.buffer_from(&[true, false])?, device.image_from(2, &[float3(1.0, 2.0, 3.0); 2])?);
    device.run(|cx| {
        let [front, mut back] = bytes.split_at_mut(5)?;
        cx.on_host((&*front, &mut *back, (&flags, &mut triples)), |(front, back, (flags, triples))| {
            back[1] += front.iter().sum::<u8>();
            triples[usize::from(flags[0])].z = 9.0;
            Ok(())
        })
    })?;
    assert_eq!(bytes.read()?, [1, 2, 3, 4, 5, 6, 22]);
    assert_eq!(triples.read()?, [float3(1.0, 2.0, 3.0), float3(1.0, 2.0, 9.0)]);
    Ok(())
}

#[spg::node]
fn publish<A: Steps>(cx: &mut Frame<A>, input: &Image<A>, to: mpsc::Sender<f32>) -> Result<()> {
    cx.on_host(input, move |texels| to.send(texels[3]).map_err(spg::Error::other))
}

fn a_frame_that_fails_while_it_is_recorded_runs_no_host_work<A: Steps>(device: Device<A>) -> Result<()> {
    let ((mut graph, input), (sender, published)) = (graph_with_input(&device)?, mpsc::channel());
    let closed = graph.variable(true);
    graph.add(PublishNode { input, to: sender.into() });
    let passed = graph.add(GateNode { input, closed: closed.into() });
    graph.output(passed);
    assert_mentions(graph.run(), &["the gate is closed"]);
    assert_eq!(published.try_iter().count(), 0);
    graph.set(closed, false)?;
    graph.run()?;
    assert_eq!(published.try_iter().collect::<Vec<_>>(), [3.0]);

    drop(published);
    assert_mentions(graph.run(), &["node `publish`", "closed channel"]);
    Ok(())
}

#[spg::node]
fn divide<A: Steps>(cx: &mut Frame<A>, input: &Image<A>, by: u32) -> Result<Image<A>> {
    let mut output = affine(cx, input, 1.0, 0.0)?;
    cx.on_host(&mut output, move |texels| {
        texels.iter_mut().for_each(|texel| *texel = (*texel as u32 / by) as f32);
        Ok(())
    })?;
    Ok(output)
}

fn host_work_that_fails_names_its_node<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let by = graph.variable(0);
    let divided = graph.add(DivideNode { input, by: by.into() });
    let output = graph.output(divided);
    assert_mentions(graph.run(), &["node `divide`", "panicked", "divide by zero"]);
    graph.set(by, 2)?;
    assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| (x / 2.0).floor()));
    Ok(())
}

fn host_work_cannot_get_round_the_order<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut image, other, same_device) = (device.image::<f32, _>(SIZE)?, device.buffer::<u8>(1)?, device.clone());
    let read = device.run(|cx| cx.on_host(&image, move |_| other.read().map(drop)));
    assert_mentions(read, &["foreign work cannot", "name the resource"]);
    let nested = device.run(|cx| cx.on_host(&image, move |_| same_device.run(|_| Ok(()))));
    assert_mentions(nested, &["foreign work cannot"]);

    let twin = shared(&device, &image)?;
    assert_mentions(device.run(|cx| cx.on_host((&twin, &mut image), |_| Ok(()))), &["resources 2 and 1", "same"]);
    let stranger = Device::<A>::new()?.buffer::<u8>(1)?;
    assert_mentions(device.run(|cx| cx.on_host(&stranger, |_| Ok(()))), &["of another"]);
    Ok(())
}

#[test]
fn strict_mode_takes_what_the_host_wrote_as_written() -> Result<()> {
    host_work_sees_this_frame_and_feeds_the_next_kernel(Device::simulator(SimulatorOptions::default().strict(true)))
}
