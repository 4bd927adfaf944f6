//! The verdict on a launch's indexing: proved, refused, or left to run.

use std::sync::LazyLock;

use spg::cuda::DeviceAddress;
use spg::named;
use spg::prelude::*;
use spg::{ErrorKind, Proofs, Result, SimulatorOptions};
use spg_tests::cuda_with;
use spg_tests::kernels::proofs::indexing_cu::{FillPlane, MarkAll, Paint, Plane, Reverse, Scale, Spread, SumOfThree};
use spg_tests::kernels::proofs::indexing_slang;

/// Launches one of the kernels that take a count, on buffers of 20.
fn launch(device: &Device<Cuda>, kernel: &str, count: i32) -> Result<()> {
    static FILE: LazyLock<named::Module> = LazyLock::new(|| named::load("kernels/proofs/indexing.cu").unwrap());
    let (kernel, input, mut output) = (FILE.kernel(kernel)?, device.buffer::<f32>(20)?, device.buffer::<f32>(20)?);
    let call = kernel.over(Extent::blocks(3).block(8)).arg("count", count);
    device.run(|cx| call.arg("input", &input).arg("output", &mut output).launch(cx))?;
    device.synchronize()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &[&str]) {
    let error = outcome.err().expect("it is refused");
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    words.iter().for_each(|word| assert!(error.message().contains(word), "no `{word}` in: {error}"));
}

#[test]
fn a_refusal_names_the_line_the_thread_the_parameter_and_the_values() -> Result<()> {
    let device = cuda_with(Proofs::Attempted);
    let (input, mut output) = (device.buffer_from(&[1.0; 21])?, device.buffer::<f32>(20)?);
    let mut scale = |count| {
        let kernel = Scale { count, input: input.buffer(), output: output.buffer_mut() };
        device.run(|cx| cx.launch_over(Extent::blocks(3).block(8), kernel)).and_then(|()| output.read())
    };
    assert_eq!(
        scale(21).unwrap_err().message(),
        "kernel `scale`: kernels/proofs/indexing.cu:5: block (2, 0, 0), thread (4, 0, 0): out-of-bounds write of 4 \
         bytes at offset 80 of `output`, which has 80 bytes; that follows from count = 21, 3×1×1 blocks of 8×1×1 \
         threads, so nothing was launched"
    );
    assert_eq!(scale(0)?, [0.0; 20]);
    assert_eq!(scale(20)?, [2.0; 20]);
    Ok(())
}

#[test]
fn each_way_of_indexing_is_proved_up_to_the_end_and_refused_past_it() {
    let device = cuda_with(Proofs::Demanded);
    for kernel in ["scale", "strided", "vectors", "transposed", "clamped", "summed"] {
        launch(&device, kernel, 20).unwrap();
        assert_refused(launch(&device, kernel, 21), &["out-of-bounds", "which has 80 bytes", "count = 21"]);
    }
}

#[test]
fn what_data_decides_runs_unless_proofs_are_demanded() -> Result<()> {
    launch(&cuda_with(Proofs::Attempted), "looked_up", 20)?;
    launch(&cuda_with(Proofs::Attempted), "looked_up_with_care", 21)?;
    let demanding = cuda_with(Proofs::Demanded);
    assert_refused(launch(&demanding, "looked_up", 20), &["demanded", "read of `input`", "indexing.cu:34"]);
    assert_refused(launch(&demanding, "looked_up_with_care", 21), &["demanded"]);
    launch(&demanding, "looked_up_with_care", 20)
}

#[test]
fn with_proofs_skipped_the_simulator_finds_the_same_thread() {
    let simulator = Device::simulator(SimulatorOptions::default());
    let refusal = launch(&simulator, "scale", 21).unwrap_err();
    simulator.set_proofs(Proofs::Skipped);
    let fault = launch(&simulator, "scale", 21).unwrap_err();
    assert_eq!(fault.kind(), ErrorKind::DeviceLost);
    assert!(refusal.message().starts_with(fault.message()), "{refusal}\n{fault}");
}

#[test]
fn a_view_in_a_struct_is_held_to_its_own_end() -> Result<()> {
    let device = cuda_with(Proofs::Demanded);
    let mut whole = device.buffer::<f32>(64)?;
    let mut fill = |length: usize, pitch| {
        let mut view = whole.view_mut(8..8 + length)?;
        let plane = Plane { pixels: view.buffer_mut(), size: int2(3, 4), pitch };
        device.run(|cx| cx.launch_over(Extent::blocks(5).block(8), FillPlane { plane }))
    };
    fill(18, 5)?;
    assert_refused(fill(17, 5), &["offset 68 of `plane.pixels`", "plane.size = (3, 4)", "plane.pitch = 5"]);
    assert_refused(fill(18, -1), &["at offset -"]);
    Ok(())
}

#[test]
#[allow(unsafe_code, reason = "a checking device runs nothing")]
fn a_bare_address_is_neither_proved_nor_taken_for_null() -> Result<()> {
    let kernel = named::load("kernels/proofs/indexing.cu")?.kernel("mark_all")?;
    let device = named::AnyDevice::checking(kernel.api());
    let mark = |address| device.run(|cx| kernel.over(4).arg("marks", address).launch(cx));
    // SAFETY: no kernel follows it.
    let somewhere = unsafe { DeviceAddress::from_raw(0x1000) };
    mark(somewhere)?;
    assert_refused(mark(DeviceAddress::NULL), &["`marks`, which is a null pointer"]);
    device.set_proofs(Proofs::Demanded);
    assert_refused(mark(somewhere), &["demanded"]);
    Ok(())
}

#[test]
#[allow(unsafe_code, reason = "the buffer outlives the launch")]
fn the_guard_lets_a_bare_address_through() -> Result<()> {
    let Some(device) = spg_tests::gpu(spg_tests::guarded()) else { return Ok(()) };
    let (kernel, marks) = (named::load("kernels/proofs/indexing.cu")?.kernel("mark_all")?, device.buffer::<f32>(4)?);
    // SAFETY: the four threads stay inside it.
    let address = unsafe { DeviceAddress::from_raw(spg::interop::cudarc_0_19::address(&marks)?) };
    device.run(|cx| kernel.over(Extent::blocks(1).block(4)).arg("marks", address).launch(cx))?;
    assert_eq!(marks.read()?, [1.0; 4]);
    Ok(())
}

#[test]
fn an_index_wraps_around_as_on_the_device() -> Result<()> {
    let device = cuda_with(Proofs::Demanded);
    let mut output = device.buffer::<f32>(4)?;
    let mut spread = |step| {
        device.run(|cx| cx.launch_over(Extent::blocks(1).block(2), Spread { step, output: output.buffer_mut() }))
    };
    spread(3)?;
    assert_refused(spread(u32::MAX), &["offset 17179869180"]);
    Ok(())
}

#[test]
fn dynamic_shared_memory_and_surfaces_have_ends_too() -> Result<()> {
    let device = cuda_with(Proofs::Demanded);
    let (mut values, mut image) = (device.buffer::<f32>(8)?, device.image::<f32, _>(Size2D { width: 4, height: 2 })?);
    let mut reverse = |bytes| {
        let extent = Extent::blocks(1).block(8).shared_bytes(bytes);
        device.run(|cx| cx.launch_over(extent, Reverse { values: values.buffer_mut() }))
    };
    reverse(32)?;
    assert_refused(reverse(28), &["dynamic shared memory", "28 bytes"]);
    let mut paint = |width, rows: usize| {
        device.run(|cx| cx.launch_over(Extent::blocks(rows).block(8), Paint { width, output: image.surface() }))
    };
    paint(4, 2)?;
    assert_refused(paint(5, 2), &["x = 16", "`output`", "width = 5"]);
    assert_refused(paint(4, 3), &["y = 2"]);
    Ok(())
}

#[test]
fn a_load_that_the_compiler_widened_past_the_end_is_no_fault() -> Result<()> {
    for (proofs, is_guarded) in [(Proofs::Demanded, false), (Proofs::Skipped, true)] {
        let device = cuda_with(proofs);
        device.set_guard(is_guarded);
        let (mut values, extent) = (device.buffer_from(&[1.0, 2.0, 4.0])?, Extent::blocks(1).block(3).shared_bytes(12));
        device.run(|cx| cx.launch_over(extent, SumOfThree { values: values.buffer_mut() }))?;
        assert_eq!(values.read()?, [7.0; 3]);
    }
    Ok(())
}

#[test]
fn a_shader_on_cuda_is_judged_in_its_own_names() -> Result<()> {
    let device = cuda_with(Proofs::Demanded);
    let (input, mut output) = (device.buffer::<f32>(21)?, device.buffer::<f32>(20)?);
    let mut scale = |count| {
        let kernel = indexing_slang::Scale { count, input: input.buffer(), output: output.buffer_mut() };
        device.run(|cx| cx.launch_over(24, kernel))
    };
    scale(20)?;
    assert_refused(scale(21), &["indexing.slang:6", "offset 80 of `output`", "count = 21"]);
    Ok(())
}

#[test]
fn a_counted_launch_is_proved_for_its_capacity_and_never_called_wrong_for_it() -> Result<()> {
    let mark = |proofs, capacity: usize| {
        let device = cuda_with(proofs);
        let (count, mut marks) = (device.buffer_from(&[8_u32])?, device.buffer::<f32>(16)?);
        let kernel = MarkAll { marks: marks.buffer_mut() };
        device.run(|cx| cx.launch_counted(&count, Extent::threads(capacity).block(8), kernel))?;
        device.synchronize()
    };
    mark(Proofs::Demanded, 16)?;
    mark(Proofs::Attempted, 24)?;
    assert_refused(mark(Proofs::Demanded, 24), &["demanded"]);
    Ok(())
}

#[spg::node]
fn scale(cx: &mut Frame<Cuda>, values: &Buffer<f32, Cuda>, count: i32) -> Result<Buffer<f32, Cuda>> {
    let mut scaled = cx.buffer(20)?;
    cx.launch_over(Extent::blocks(3).block(8), Scale { count, input: values.buffer(), output: scaled.buffer_mut() })?;
    Ok(scaled)
}

#[test]
fn a_graph_judges_each_frame_by_its_own_values_and_sizes() -> Result<()> {
    let device = cuda_with(Proofs::Attempted);
    let mut graph = Graph::new(&device);
    let (values, count) = (graph.input("values"), graph.variable(20));
    let scaled = graph.add(ScaleNode { values, count: count.into() });
    graph.output(scaled);
    graph.make_reports(true);
    let mut run = |length: usize, to| {
        graph.feed(values, &device.buffer::<f32>(length)?)?;
        graph.set(count, to)?;
        graph.run().map(|()| graph.report().unwrap().clone())
    };
    for _ in 0..2 {
        let report = run(20, 20)?;
        assert!(report.launches[0].is_proved && report.launches[0].nodes == ["scale"] && report.warnings.is_empty());
    }
    assert_refused(run(19, 20), &["node `scale`", "offset 76 of `input`"]);
    assert_refused(run(21, 21), &["offset 80 of `output`"]);
    assert!(run(20, 19)?.warnings[0].contains("no thread of `scale` reaches element 19"));
    Ok(())
}
