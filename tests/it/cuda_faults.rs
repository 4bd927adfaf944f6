//! Kernels that go wrong in the simulator, and kernels whose bodies leave something open.

use spg::prelude::*;
use spg::{DeviceChoice, DeviceKind, ErrorKind, Proofs, Result, SimulatorOptions};
use spg_tests::kernels::graphs::faults_cu;

#[spg::node]
fn store(cx: &mut Frame<Cuda>, index: i64) -> Result<Buffer<f32, Cuda>> {
    let mut values = cx.buffer(4)?;
    cx.launch_over(Extent::blocks(1).block(1), faults_cu::StoreAt { index, values: values.buffer_mut() })?;
    Ok(values)
}

#[test]
fn the_simulator_names_the_node_line_and_parameter_and_is_then_lost() {
    let device = Device::simulator(SimulatorOptions::default());
    device.set_proofs(Proofs::Skipped);
    let mut graph = Graph::new(&device);
    let values = graph.add(StoreNode { index: 4.into() });
    graph.output(values);
    let fault = graph.run().unwrap_err();
    assert!(fault.location().is_some_and(|at| at.file.ends_with("faults.cu") && at.line == 4), "{fault}");
    let fault = fault.to_string();
    for part in ["node `store`", "store_at", "faults.cu:4", "`values`", "16"] {
        assert!(fault.contains(part), "{part} is not in: {fault}");
    }
    for later in [graph.run().unwrap_err(), device.buffer::<f32>(1).unwrap_err(), device.synchronize().unwrap_err()] {
        assert_eq!(later.kind(), ErrorKind::DeviceLost);
        assert!(
            later.to_string().contains("the device is lost") && later.to_string().contains("faults.cu:4"),
            "{later}"
        );
    }
}

#[test]
fn the_simulator_holds_a_caller_to_their_word() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::default());
    let values = device.buffer::<f32>(4)?;
    let fault = device
        .run(|cx| cx.launch_over(1, faults_cu::StoreAt { index: 0, values: values.buffer_unwritten() }))
        .unwrap_err();
    assert!(fault.to_string().contains("`values`") && fault.to_string().contains("read-only"), "{fault}");
    Ok(())
}

#[test]
fn strict_mode_finds_texels_that_no_thread_reached() {
    let run = |strict, height| {
        Device::simulator(SimulatorOptions::default().strict(strict)).run(|cx| {
            let mut output = cx.image::<f32, _>(Size2D { width: 4, height })?;
            cx.launch(faults_cu::FirstRowOnly { output: output.surface() })
        })
    };
    assert!(run(false, 2).is_ok() && run(true, 1).is_ok());
    let fault = run(true, 2).unwrap_err().to_string();
    assert!(fault.contains("first_row_only") && fault.contains("`output`"), "{fault}");
}

#[test]
fn strict_mode_waits_for_a_write_after_host_work_or_a_read_back() {
    type Between = fn(&mut Frame<Cuda>, &Buffer<u8, Cuda>, &Texture2D<f32, Cuda>) -> Result<()>;
    let run = |between: Between, completes| {
        Device::simulator(SimulatorOptions::default().strict(true)).run(|cx| {
            let (other, mut output) = (cx.buffer(1)?, cx.image(Size2D { width: 4, height: 2 })?);
            cx.launch(faults_cu::FirstRowOnly { output: output.surface() })?;
            between(cx, &other, &output)?;
            if completes { cx.launch(faults_cu::Narrow { output: output.surface() }) } else { Ok(()) }
        })
    };
    run(|cx, other, _| cx.on_host(other, |_| Ok(())), true).unwrap();
    run(|cx, other, _| cx.read(other).map(drop), true).unwrap();
    let never_completed = run(|cx, other, _| cx.on_host(other, |_| Ok(())), false);
    for fault in [never_completed, run(|cx, _, output| cx.read(output).map(drop), true)] {
        assert!(fault.unwrap_err().to_string().contains("first_row_only"));
    }
}

#[test]
fn strict_mode_finds_unwritten_elements_when_they_are_read_back() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::default().strict(true));
    let store = |indices: &[i64]| {
        device.run(|cx| {
            let mut values = cx.buffer::<f32>(3)?;
            for &index in indices {
                cx.launch_over(Extent::ONE_THREAD, faults_cu::StoreAt { index, values: values.buffer_mut() })?;
            }
            Ok(values)
        })
    };
    assert_eq!(store(&[2, 0, 1])?.read()?.len(), 3);
    let partial = store(&[0, 2])?;
    assert_eq!(
        partial.read().unwrap_err().message(),
        "kernel `store_at`: no thread wrote 1 of the 3 elements of `values`, the first at index 1"
    );
    assert_eq!(partial.view(2..)?.read()?.len(), 1);
    Ok(())
}

#[test]
fn the_step_limit_ends_a_runaway() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::default().step_limit(10_000));
    let flag = device.buffer::<i32>(1)?;
    let fault = device.run(|cx| cx.launch_over(1, faults_cu::Spin { flag: flag.buffer() })).unwrap_err();
    assert!(fault.to_string().contains("step limit"), "{fault}");
    Ok(())
}

#[test]
fn the_default_block_stays_within_the_kernels_limit() -> Result<()> {
    let device = spg_tests::cuda();
    let mut output = device.image::<u32, _>(Size2D { width: 21, height: 9 })?;
    device.run(|cx| cx.launch(faults_cu::Narrow { output: output.surface() }))?;
    assert_eq!(output.read()?, [64; 21 * 9]);
    Ok(())
}

#[test]
fn the_caller_chooses_the_read_where_the_body_does_not() -> Result<()> {
    let device = spg_tests::cuda();
    let input = device.image_from(Size2D { width: 1, height: 1 }, &[255_u8])?;
    let mut first = device.buffer::<f32>(1)?;
    for (as_floats, sampler, expected) in
        [(false, Sampler::point(), 255.0), (true, Sampler::point().read_floats(), 1.0)]
    {
        let input = input.texture_with(sampler);
        device.run(|cx| cx.launch_over(1, faults_cu::ReadEither { as_floats, input, first: first.buffer_mut() }))?;
        assert_eq!(first.read()?, [expected]);
    }
    Ok(())
}

#[test]
fn a_demand_for_hardware_is_never_met_by_the_simulator() {
    assert_eq!(Device::<Cuda>::open(DeviceChoice::Cpu).unwrap().info().kind(), DeviceKind::Simulator);
    match Device::<Cuda>::open(DeviceChoice::Gpu) {
        Ok(device) => assert_eq!(device.info().kind(), DeviceKind::Gpu),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Unavailable),
    }
    assert_eq!(Device::<Cuda>::open(DeviceChoice::GpuIndex(999)).unwrap_err().kind(), ErrorKind::Unavailable);
}
