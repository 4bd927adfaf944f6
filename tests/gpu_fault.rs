//! Real faults on the GPU. One ends CUDA for the whole process and can end other processes' Vulkan devices, so each
//! test has a process to itself, and they take turns.

use std::process::{Command, Stdio};
use std::sync::Mutex;

use spg::prelude::*;
use spg::{ErrorKind, Result};
use spg_tests::kernels::graphs::{crash_slang, faults_cu};
use spg_tests::kernels::resources::step_cu;

/// Runs the calling test again in a process of its own, and gives that one the GPU.
fn gpu_alone() -> Option<Device<Cuda>> {
    const ALONE: &str = "SPG_TEST_IS_ALONE";
    static TURN: Mutex<()> = Mutex::new(());
    if std::env::var_os(ALONE).is_some() {
        return spg_tests::gpu(spg_tests::cuda());
    }
    let _turn = TURN.lock();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap(), "--test-threads=2"]);
    let output = again.env(ALONE, "1").stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
    None
}

#[test]
fn a_gpu_fault_names_the_kernels_in_flight() -> Result<()> {
    let Some(device) = gpu_alone() else { return Ok(()) };
    let mut texels = device.image::<u32, _>(Size2D { width: 1, height: 1 })?;
    let mut values = device.buffer::<f32>(4)?;
    device.run(|cx| cx.launch(faults_cu::Narrow { output: texels.surface() }))?;
    device.synchronize()?;
    device.run(|cx| cx.launch_over(1, faults_cu::StoreAt { index: 1 << 40, values: values.buffer_mut() }))?;
    for error in [values.read().unwrap_err(), device.buffer::<f32>(1).unwrap_err()] {
        let text = error.to_string();
        assert_eq!(error.kind(), ErrorKind::DeviceLost);
        assert!(text.contains("in flight: `store_at`") && !text.contains("narrow"), "{text}");
        assert!(text.contains("simulator"), "{text}");
    }
    Ok(())
}

#[spg::node]
fn fault(cx: &mut Frame<Cuda>, is_armed: bool) -> Result<Texture2D<uchar4, Cuda>> {
    let mut to = cx.image(Size2D { width: 1, height: 1 })?;
    cx.launch(step_cu::Fault { is_armed, to: to.surface() })?;
    Ok(to)
}

#[test]
fn vulkan_does_not_wait_for_ever_for_a_frame_that_faulted() -> Result<()> {
    let Some(cuda) = gpu_alone() else { return Ok(()) };
    let mut graph = Graph::new(&cuda);
    let is_armed = graph.variable(false);
    let broken = graph.add(FaultNode { is_armed: is_armed.into() });
    let there = graph.hand_over(broken, &spg_tests::vulkan());
    let output = graph.output(there);
    // The first frames allocate, which may wait for CUDA.
    (0..4).try_for_each(|_| graph.run())?;
    graph.set(is_armed, true)?;
    graph.run()?;
    let error = graph.get(output)?.read().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DeviceLost, "{error}");
    Ok(())
}

#[spg::node]
fn nap(cx: &mut Frame<Cuda>, milliseconds: i32) -> Result<Buffer<u32, Cuda>> {
    let mut values = cx.buffer(4)?;
    cx.launch_over(4, faults_cu::Nap { milliseconds, values: values.buffer_mut() })?;
    Ok(values)
}

#[spg::node]
fn store_shared(cx: &mut Frame<Vulkan>, after: &Buffer<u32, Vulkan>, index: u32) -> Result<Buffer<u32, Vulkan>> {
    let mut result = cx.convert(after)?;
    cx.launch_over(4, crash_slang::StoreShared { index, result: result.buffer_mut() })?;
    Ok(result)
}

/// Naps in CUDA for a second, runs a shader, and comes back. The frames before that allocate.
fn slow_round_trip(
    cuda: &Device<Cuda>,
    vulkan: &Device<Vulkan>,
    last_index: u32,
) -> Result<(Graph, Buffer<u32, Cuda>)> {
    let mut graph = Graph::new(cuda);
    let (milliseconds, index) = (graph.variable(0), graph.variable(0));
    let napped = graph.add(NapNode { milliseconds: milliseconds.into() });
    let after = graph.hand_over(napped, vulkan);
    let stored = graph.add(StoreSharedNode { after, index: index.into() });
    let back = graph.hand_over(stored, cuda);
    let output = graph.output(back);
    (0..4).try_for_each(|_| graph.run())?;
    assert_eq!(graph.get(output)?.read_later()?.wait()?, [7; 4]);
    graph.set(milliseconds, 1000)?;
    graph.set(index, last_index)?;
    graph.run()?;
    let result = graph.get(output)?;
    Ok((graph, result))
}

#[test]
fn cuda_does_not_wait_for_ever_for_a_shader_that_faulted() -> Result<()> {
    let Some(cuda) = gpu_alone() else { return Ok(()) };
    let (_graph, result) = slow_round_trip(&cuda, &spg_tests::vulkan(), 1 << 20)?;
    let error = result.read().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DeviceLost, "{error}");
    assert!(error.message().contains("waiting for Vulkan"), "{error}");
    Ok(())
}

#[test]
fn dropping_never_waits_for_a_busy_device() -> Result<()> {
    let Some(cuda) = gpu_alone() else { return Ok(()) };
    let (vulkan, size) = (spg_tests::vulkan(), Size2D { width: 1024, height: 512 });
    let mut on_cuda = (cuda.image::<u32, _>(size)?, cuda.buffer::<u32>(9)?, cuda.staging(1024 * 512)?);
    let mut on_vulkan = (vulkan.image::<u32, _>(size)?, vulkan.buffer::<u32>(9)?, vulkan.staging(1024 * 512)?);
    on_vulkan.0.write_staged(&mut on_vulkan.2)?;
    let (graph, result) = slow_round_trip(&cuda, &vulkan, 0)?;
    let mut read = result.read_later()?;
    on_cuda.0.write_staged(&mut on_cuda.2)?;
    on_vulkan.0.write_staged(&mut on_vulkan.2)?;
    assert!(!read.is_ready()?, "the nap is too short to tell");
    drop((graph, result, on_cuda, on_vulkan));
    assert!(!read.is_ready()?, "a drop waited for the device");
    assert_eq!(read.wait()?, [7; 4]);
    cuda.synchronize().and(vulkan.synchronize())
}
