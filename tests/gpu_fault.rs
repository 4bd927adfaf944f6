//! Real faults on the GPU. One ends CUDA for the whole process and can end other processes' Vulkan devices, so each
//! test has a process to itself, and they take turns.

use std::sync::Mutex;

use ash::vk;
use spg::interop::wgpu_31::{self, wgpu};
use spg::prelude::*;
use spg::{ErrorKind, Output, Proofs, Result};
use spg_tests::kernels::graphs::faults_cu;
use spg_tests::kernels::resources::step_cu;

/// Runs the calling test again in a process of its own, and gives that one the GPU.
fn gpu_alone() -> Option<Device<Cuda>> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    spg_tests::gpu_alone().inspect(|device| device.set_proofs(Proofs::Skipped))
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
    // As many more as are queued before the fault shows.
    let _ = (0..4).try_for_each(|_| graph.run());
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

/// A graph that naps in CUDA and takes the result to Vulkan and back, with a frame of a second under way.
fn slow_round_trip(cuda: &Device<Cuda>, vulkan: &Device<Vulkan>) -> Result<(Graph, Output<Buffer<u32, Cuda>>)> {
    let mut graph = Graph::new(cuda);
    let milliseconds = graph.variable(0);
    let napped = graph.add(NapNode { milliseconds: milliseconds.into() });
    let there = graph.hand_over(napped, vulkan);
    let back = graph.hand_over(there, cuda);
    let output = graph.output(back);
    // The first frames allocate.
    (0..4).try_for_each(|_| graph.run())?;
    assert_eq!(graph.get(output)?.read_later()?.wait()?, [1; 4]);
    graph.set(milliseconds, 1000)?;
    graph.run()?;
    graph.set(milliseconds, 0)?;
    Ok((graph, output))
}

/// Runs `during` while the queue takes work but does none, as after a fault. A real one can hang the whole GPU.
#[allow(unsafe_code, reason = "only raw Vulkan can hold the queue")]
fn with_vulkan_stalled<R>(vulkan: &Device<Vulkan>, during: impl FnOnce() -> Result<R>) -> Result<R> {
    use wgpu::hal::api::Vulkan as Hal;
    let (device, queue) = wgpu_31::device(vulkan)?;
    let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    // SAFETY: the handles are this device's, and the semaphore lasts as long as the process.
    unsafe {
        let raw = device.as_hal::<Hal>().unwrap().raw_device().clone();
        let gate = raw.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut timeline), None).unwrap();
        queue.as_hal::<Hal>().unwrap().add_wait_semaphore(gate, Some(1), vk::PipelineStageFlags::ALL_COMMANDS);
        queue.submit([]);
        let result = during();
        raw.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gate).value(1)).unwrap();
        result
    }
}

#[test]
fn cuda_does_not_wait_for_ever_for_a_vulkan_device_that_is_lost() -> Result<()> {
    let Some(cuda) = gpu_alone() else { return Ok(()) };
    let vulkan = spg_tests::vulkan();
    let (mut graph, output) = slow_round_trip(&cuda, &vulkan)?;
    let error = with_vulkan_stalled(&vulkan, || {
        (0..2).try_for_each(|_| graph.run())?;
        wgpu_31::device(&vulkan)?.0.destroy();
        Ok(graph.get(output)?.read().unwrap_err())
    })?;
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
    let (graph, output) = slow_round_trip(&cuda, &vulkan)?;
    let result = graph.get(output)?;
    let mut read = result.read_later()?;
    on_cuda.0.write_staged(&mut on_cuda.2)?;
    on_vulkan.0.write_staged(&mut on_vulkan.2)?;
    assert!(!read.is_ready()?, "the nap is too short to tell");
    drop((graph, result, on_cuda, on_vulkan));
    cuda.buffer::<u32>(9)?;
    assert!(!read.is_ready()?, "a drop, or the next allocation, waited for the device");
    assert_eq!(read.wait()?, [1; 4]);
    cuda.synchronize().and(vulkan.synchronize())
}
