//! What a Vulkan graph does, and does not do, on each frame.

use std::sync::atomic::Ordering;

use spg::prelude::*;
use spg_tests::kernels::resources::{sampling_slang, storage_slang};

use super::{StepNode, device, picture, stepped};

const SIZE: Size2D = Size2D { width: 9, height: 5 };

/// Allocations, objects and submissions so far.
fn counts(device: &Device<Vulkan>) -> [u64; 3] {
    let counters = device.raw().counters();
    [&counters.allocations, &counters.objects, &counters.submissions].map(|count| count.load(Ordering::Relaxed))
}

/// The chain passes between the same two textures with other uniforms each time.
#[test]
fn a_steady_frame_is_one_submission_and_makes_nothing() -> spg::Result<()> {
    let device = device::<Vulkan>();
    let mut graph = Graph::new(&device);
    let (input, amount) = (graph.input("picture"), graph.variable(0));
    let chain = (1..=8).fold(input, |from, amount: u32| graph.add(StepNode { from, amount: amount.into() }));
    let last = graph.add(StepNode { from: chain, amount: amount.into() });
    let output = graph.output(last);
    graph.feed(input, &device.image_from(SIZE, &picture(SIZE, 1))?)?;
    for frame in 0..60 {
        let [allocations, objects, submissions] = counts(&device);
        graph.set(amount, frame / 2)?;
        graph.run()?;
        assert!(frame < 4 || counts(&device) == [allocations, objects, submissions + 1], "frame {frame}");
        if frame % 7 == 0 {
            assert_eq!(graph.get(output)?.read()?, stepped(&picture(SIZE, 1), 36 + frame / 2));
        }
    }
    Ok(())
}

#[test]
fn bind_groups_do_not_keep_dropped_textures() -> spg::Result<()> {
    let device = device::<Vulkan>();
    let (wgpu, _) = spg::interop::wgpu_31::device(&device)?;
    let mut graph = Graph::new(&device);
    let input = graph.input("picture");
    let stepped = graph.add(StepNode { from: input, amount: 1.into() });
    graph.output(stepped);
    let mut live = Vec::new();
    for width in 1..=600 {
        graph.feed(input, &device.image(Size2D { width, height: 1 })?)?;
        graph.run()?;
        if width % 300 == 0 {
            device.synchronize()?;
            live.push(wgpu.generate_allocator_report().unwrap().allocations.len());
        }
    }
    assert!(live[1] <= live[0] && live[0] < 300, "{live:?}");
    Ok(())
}

#[test]
fn memory_is_labelled_with_what_it_holds() -> spg::Result<()> {
    let device = device::<Vulkan>();
    let _kept = (device.image::<uchar4, _>(SIZE)?, device.buffer::<f32>(77)?);
    let report = spg::interop::wgpu_31::device(&device)?.0.generate_allocator_report().unwrap();
    let names: Vec<_> = report.allocations.iter().map(|allocation| &allocation.name).collect();
    for parts in [["spg", "uchar4", "texture"], ["spg", "77", "buffer"]] {
        assert!(names.iter().any(|name| parts.iter().all(|part| name.contains(part))), "{names:?}");
    }
    Ok(())
}

#[test]
fn each_node_has_a_time() -> spg::Result<()> {
    let device = device::<Vulkan>();
    let mut graph = Graph::new(&device);
    let input = graph.input("picture");
    // More than one set of queries holds.
    let chain = (0..520).fold(input, |from, _| graph.add(StepNode { from, amount: 1.into() }));
    let output = graph.output(chain);
    graph.feed(input, &device.image_from(SIZE, &picture(SIZE, 1))?)?;
    graph.measure_nodes(true);
    graph.run()?;
    let times = graph.node_times()?;
    assert_eq!(times.len(), 520);
    assert!(times.iter().any(|node| !node.time.is_zero()) && times.iter().all(|node| node.time.as_secs() < 10));
    assert_eq!(graph.get(output)?.read()?, stepped(&picture(SIZE, 1), 520));
    Ok(())
}

/// Samples a picture into a buffer, and ORs the first `count` samples into another in reverse.
#[spg::node]
fn survey(
    cx: &mut Frame<Vulkan>,
    from: &Texture2D<uchar4, Vulkan>,
    kept: &Buffer<float4, Vulkan>,
    count: u32,
) -> spg::Result<Buffer<float4, Vulkan>> {
    let mut seen = cx.buffer::<float4>(3)?;
    let (exact, smooth) = (Sampler::point().state(), Sampler::linear().state());
    let (integers, floats) = (from.texture(), from.texture());
    cx.launch_over(1, sampling_slang::Halfway { integers, exact, floats, smooth, seen: seen.buffer_mut() })?;
    let mut to = Buffer::<float4, Vulkan>::from_raw(kept.raw().clone())?;
    cx.launch_over(48, storage_slang::ReverseBytes { size: 16, count, from: seen.buffer(), to: to.buffer_mut() })?;
    Ok(seen)
}

#[test]
fn a_repeated_frame_sees_new_contents_and_new_push_constants() -> spg::Result<()> {
    let (device, size) = (device::<Vulkan>(), Size2D { width: 2, height: 1 });
    let (mut texture, mut buffer) = (device.image::<uchar4, _>(size)?, device.buffer::<float4>(3)?);
    let mut graph = Graph::new(&device);
    let (from, kept, count) = (graph.input("picture"), graph.input("kept"), graph.variable(0));
    let seen = graph.add(SurveyNode { from, kept, count: count.into() });
    graph.output(seen);
    graph.feed(from, &texture)?;
    graph.feed(kept, &buffer)?;
    for frame in 0..24 {
        let samples = if frame / 6 % 2 == 0 { 3 } else { 2 };
        texture.write(&[uchar4(0, 0, 0, 0), uchar4(255, frame, 0, 0)])?;
        buffer.write(&[float4::default(); 3])?;
        graph.set(count, samples as u32)?;
        graph.run()?;
        let reversed = buffer.read()?;
        assert_eq!(reversed[samples - 1], float4(255.0, frame.into(), 0.0, 0.0), "frame {frame}");
        assert!((reversed[samples - 2].x - 0.5).abs() < 0.01, "frame {frame}: {reversed:?}");
    }
    Ok(())
}
