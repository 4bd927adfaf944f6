//! Devices and resources that several threads, or several frames of one thread, use at once.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use spg::prelude::*;
use spg::{ErrorKind, Result, SimulatorOptions};
use spg_tests::kernels::graphs::constant_cu::{AddLevel, LEVEL};

use super::nodes::*;

on_both!(
    a_camera_thread_may_write_while_a_frame_is_recorded,
    another_threads_frame_does_not_lift_a_refusal,
    a_nested_frame_cannot_overtake_the_outer_one,
    a_nested_frame_may_use_other_resources,
    a_frame_that_panics_leaves_its_resources_usable,
    a_node_that_panics_is_taken_back,
    no_thread_can_overtake_a_frame_in_what_it_took_from_its_pool,
    a_frame_that_records_on_another_thread_cannot_be_overtaken_by_either,
);

fn level<A: Steps>(device: &Device<A>, value: f32) -> Result<Image<A>> {
    device.image_from(SIZE, &mapped(SIZE, 0.0, |_| value))
}

fn on_another_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn what_threads_share_is_send_and_sync() {
    fn shares<T: Send + Sync>() {}
    fn sends<T: Send>() {}
    shares::<(Device<Cuda>, Device<Vulkan>, Image<Cuda>, Buffer<u8, Vulkan>, spg::Error)>();
    fn unwinds<T: UnwindSafe + RefUnwindSafe>() {}
    unwinds::<spg::Error>();
    sends::<(Graph, spg::Staging<u8, Cuda>, spg::Readback<u8>)>();
}

#[test]
fn rayon_tasks_can_all_launch_on_one_simulator() {
    let (done, results) = mpsc::channel();
    let device = Device::simulator(SimulatorOptions::default());
    let size = Size2D { width: 64, height: 64 };
    let task = move |start: u16| -> Result<bool> {
        let input = device.image_from(size, &ramp(size, start.into()))?;
        let doubled = device.run(|cx| affine(cx, &input, 2.0, 0.0))?;
        Ok(doubled.read()? == mapped(size, start.into(), |x| 2.0 * x))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    for start in 0..400 {
        let (task, done) = (task.clone(), done.clone());
        pool.spawn(move || done.send(task(start)).unwrap());
        // Tasks must still be arriving while others launch.
        thread::sleep(Duration::from_micros(100));
    }
    for _ in 0..400 {
        assert!(results.recv_timeout(Duration::from_secs(120)).expect("the simulator has locked up").unwrap());
    }
}

fn a_camera_thread_may_write_while_a_frame_is_recorded<A: Steps>(device: Device<A>) -> Result<()> {
    let picture = level(&device, 1.0)?;
    let mut camera = shared(&device, &picture)?;
    let doubled = device.run(|cx| {
        let doubled = affine(cx, &picture, 2.0, 0.0)?;
        on_another_thread(|| camera.write(&ramp(SIZE, 0.0)))?;
        Ok(doubled)
    })?;
    assert_eq!(doubled.read()?, mapped(SIZE, 0.0, |x| 2.0 * x), "the write was submitted first");
    Ok(())
}

fn another_threads_frame_does_not_lift_a_refusal<A: Steps>(device: Device<A>) -> Result<()> {
    let mut picture = level(&device, 1.0)?;
    let same = shared(&device, &picture)?;
    device.run(|cx| {
        cx.zero(&mut picture)?;
        on_another_thread(|| device.run(|cx| affine(cx, &same, 1.0, 0.0)))?;
        let error = picture.read().unwrap_err();
        assert!(error.to_string().contains("cx.read"), "{error}");
        Ok(())
    })
}

fn a_nested_frame_cannot_overtake_the_outer_one<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut read, mut written) = (level(&device, 1.0)?, level(&device, 2.0)?);
    let (mut graph, input) = graph_with_input(&device)?;
    let copy = graph.add(AffineNode { input });
    graph.output(copy);
    graph.feed(input, &written)?;
    device.run(|cx| {
        A::add_to(cx, &read, &mut written)?;
        let reads_too_soon = device.run(|inner| affine(inner, &written, 1.0, 0.0).map(drop));
        let writes_too_soon = device.run(|inner| inner.zero(&mut read));
        for error in [reads_too_soon, writes_too_soon, graph.run()].map(Result::unwrap_err) {
            assert_eq!(error.kind(), ErrorKind::Invalid);
            assert!(error.message().contains("inside another"), "{error}");
        }
        Ok(())
    })?;
    assert_eq!(written.read()?, mapped(SIZE, 0.0, |_| 3.0));
    Ok(())
}

fn a_nested_frame_may_use_other_resources<A: Steps>(device: Device<A>) -> Result<()> {
    let input = level(&device, 1.0)?;
    let total = device.run(|cx| {
        let mut total = affine(cx, &input, 10.0, 0.0)?;
        let tripled = device.run(|inner| affine(inner, &input, 3.0, 0.0))?;
        A::add_to(cx, &tripled, &mut total).map(|()| total)
    })?;
    assert_eq!(total.read()?, mapped(SIZE, 0.0, |_| 13.0));
    Ok(())
}

fn a_frame_that_panics_leaves_its_resources_usable<A: Steps>(device: Device<A>) -> Result<()> {
    let mut picture = level(&device, 1.0)?;
    let frame = || device.run::<()>(|cx| cx.zero(&mut picture).map(|()| panic!("on purpose")));
    assert!(catch_unwind(AssertUnwindSafe(frame)).is_err());
    assert_eq!(picture.read()?, mapped(SIZE, 0.0, |_| 1.0));
    Ok(())
}

#[spg::node]
fn count_frames<A: Steps>(cx: &mut Frame<A>, panics: bool, frames: &mut u32) -> Result<Buffer<u32, A>> {
    *frames += 1;
    assert!(!panics, "on purpose");
    cx.buffer_from(&[*frames])
}

fn a_node_that_panics_is_taken_back<A: Steps>(device: Device<A>) -> Result<()> {
    let mut graph = Graph::new(&device);
    let panics = graph.variable(false);
    let count = graph.add(CountFramesNode { panics: panics.into(), types: PhantomData::<A> });
    let before = graph.previous(count, 1);
    let outputs = [count, before].map(|port| graph.output(port));
    graph.run()?;
    graph.set(panics, true)?;
    assert!(catch_unwind(AssertUnwindSafe(|| graph.run())).is_err());
    graph.set(panics, false)?;
    graph.run()?;
    assert_eq!([graph.get(outputs[0])?.read()?, graph.get(outputs[1])?.read()?], [[2], [1]]);
    Ok(())
}

fn no_thread_can_overtake_a_frame_in_what_it_took_from_its_pool<A: Steps>(device: Device<A>) -> Result<()> {
    let input = level(&device, 1.0)?;
    let mut reused = device.run(|cx| {
        drop(affine(cx, &input, 2.0, 0.0)?);
        let mut reused: Image<A> = cx.image(SIZE)?;
        // The launch above would come later, and overwrite either.
        on_another_thread(|| reused.write(&ramp(SIZE, 0.0))).unwrap_err();
        on_another_thread(|| device.run(|other| other.zero(&mut reused))).unwrap_err();
        Ok(reused)
    })?;
    on_another_thread(|| reused.write(&ramp(SIZE, 0.0)))?;
    assert_eq!(reused.read()?, ramp(SIZE, 0.0));
    Ok(())
}

fn a_frame_that_records_on_another_thread_cannot_be_overtaken_by_either<A: Steps>(device: Device<A>) -> Result<()> {
    let mut picture = level(&device, 1.0)?;
    device.run(|cx| {
        on_another_thread(|| cx.zero(&mut picture).map(|()| assert!(picture.read().is_err())))?;
        assert!(picture.read().is_err());
        Ok(())
    })
}

#[spg::node]
fn add_level_twice(cx: &mut Frame<Cuda>, level: f32) -> Result<Buffer<f32, Cuda>> {
    let mut total = cx.buffer(1)?;
    cx.zero(&mut total)?;
    cx.set_constant(LEVEL, &level)?;
    for _ in 0..2 {
        cx.launch_over(1, AddLevel { length: 1, total: total.buffer_mut() })?;
    }
    Ok(total)
}

#[test]
fn each_graph_sees_the_constant_that_it_set() -> Result<()> {
    let device = spg_tests::cuda();
    let run_graph = |level: f32| -> Result<()> {
        let mut graph = Graph::new(&device);
        let total = graph.add(AddLevelTwiceNode { level: level.into() });
        let total = graph.output(total);
        let mut reads = Vec::new();
        for _ in 0..300 {
            graph.run()?;
            reads.push(graph.get(total)?);
        }
        reads.iter().try_for_each(|total| total.read().map(|total| assert_eq!(total, [2.0 * level])))
    };
    thread::scope(|scope| {
        let threads = [1.0, 2.0, 3.0, 4.0].map(|level| scope.spawn(move || run_graph(level)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn a_frame_keeps_its_constant_across_a_read() -> Result<()> {
    let device = spg_tests::cuda();
    let total = device.run(|cx| {
        let mut total = add_level_twice(cx, 1.0)?;
        assert_eq!(cx.read(&total)?, [2.0]);
        on_another_thread(|| device.run(|cx| add_level_twice(cx, 100.0)))?;
        cx.launch_over(1, AddLevel { length: 1, total: total.buffer_mut() }).map(|()| total)
    })?;
    assert_eq!(total.read()?, [3.0]);
    Ok(())
}

#[test]
fn a_nested_frame_cannot_overtake_a_constant() -> Result<()> {
    let device = spg_tests::cuda();
    let mut total = device.buffer::<f32>(1)?;
    device.run(|cx| {
        cx.set_constant(LEVEL, &5.0)?;
        let nested = device.run(|inner| inner.launch_over(1, AddLevel { length: 1, total: total.buffer_mut() }));
        assert_eq!(nested.unwrap_err().kind(), ErrorKind::Invalid);
        Ok(())
    })
}
