//! Real faults on the GPU. One ends CUDA for the whole process and can end other processes' Vulkan devices, so these
//! tests have a program to themselves and take turns.

use std::process::{Command, Stdio};
use std::sync::Mutex;

use spg::prelude::*;
use spg::{ErrorKind, Result};
use spg_tests::kernels::graphs::faults_cu;
use spg_tests::kernels::resources::step_cu;

static TURN: Mutex<()> = Mutex::new(());

#[test]
fn a_gpu_fault_names_the_kernels_in_flight() -> Result<()> {
    let _turn = TURN.lock();
    let Some(device) = spg_tests::gpu(spg_tests::cuda()) else { return Ok(()) };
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

/// It runs itself again in a process that has not faulted yet.
#[test]
fn vulkan_does_not_wait_for_ever_for_a_frame_that_faulted() -> Result<()> {
    const ALONE: &str = "SPG_TEST_IS_ALONE";
    let _turn = TURN.lock();
    if std::env::var_os(ALONE).is_none() {
        let mut again = Command::new(std::env::current_exe()?);
        again.args(["--exact", "vulkan_does_not_wait_for_ever_for_a_frame_that_faulted"]);
        let report = String::from_utf8(again.env(ALONE, "1").stderr(Stdio::inherit()).output()?.stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
        return Ok(());
    }
    let Some(cuda) = spg_tests::gpu(spg_tests::cuda()) else { return Ok(()) };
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
    println!("{error}");
    Ok(())
}
