//! Kernels on which a GPU and the simulator could easily differ.

use spg::prelude::*;
use spg::{DeviceKind, ErrorKind, Result, SimulatorOptions};
use spg_tests::cuda;
use spg_tests::kernels::cuda::architectures_cu::{BIAS, Tell, UseClusters};
use spg_tests::kernels::cuda::hardware_cu::*;

#[test]
fn parameters_aligned_above_16_bytes_arrive() -> Result<()> {
    let device = cuda();
    let (mut first, mut later) = (device.buffer::<f64>(3)?, device.buffer::<f64>(4)?);
    let wide = Wide { x: 1.0, y: 2.0, z: 3.0, w: 4.0 };
    device.run(|cx| {
        cx.launch_over(1, AlignedFirst { wide, last: 5.0, out: first.buffer_mut() })?;
        cx.launch_over(1, AlignedLater { out: later.buffer_mut(), wide, widest: Widest { x: 6.0 }, last: 7 })
    })?;
    assert_eq!(first.read()?, [1.0, 4.0, 5.0]);
    assert_eq!(later.read()?, [1.0, 4.0, 6.0, 7.0]);
    Ok(())
}

#[spg::node]
fn changing(cx: &mut Frame<Cuda>, x: f64, levels: i32) -> Result<Buffer<f64, Cuda>> {
    let (mut out, mut depths) = (cx.buffer(3)?, cx.buffer::<i32>(32)?);
    cx.launch_over(Extent::blocks(1).block(32), Recurse { levels, out: depths.buffer_mut() })?;
    let wide = Wide { x, y: 0.0, z: 0.0, w: -x };
    cx.launch_over(1, AlignedFirst { wide, last: 2.0 * x, out: out.buffer_mut() })?;
    Ok(out)
}

#[test]
fn replayed_frames_keep_their_alignment_and_their_stack() -> Result<()> {
    let mut graph = Graph::new(&cuda());
    let x = graph.variable(0.0);
    let node = graph.add(ChangingNode { x: x.into(), levels: 100.into() });
    let output = graph.output(node);
    for value in (1..12).map(f64::from) {
        graph.set(x, value)?;
        graph.run()?;
        assert_eq!(graph.get(output)?.read()?, [value, -value, 2.0 * value]);
    }
    Ok(())
}

fn recurse(device: &Device<Cuda>, levels: i32) -> Result<Vec<i32>> {
    let mut out = device.buffer::<i32>(32)?;
    device.run(|cx| cx.launch_over(Extent::blocks(1).block(32), Recurse { levels, out: out.buffer_mut() }))?;
    out.read()
}

#[test]
fn the_deepest_recursion_that_the_simulator_allows_runs_on_every_device() -> Result<()> {
    let simulate = |levels| recurse(&Device::simulator(SimulatorOptions::default()), levels);
    let levels: Vec<i32> = (1..400).collect();
    let deepest = levels.partition_point(|&levels| simulate(levels).is_ok()) as i32;
    // With 32 KiB, an H100 was seen to run 270 levels and to be lost at 300.
    assert!((200..=270).contains(&deepest), "{deepest}");
    assert_eq!(recurse(&cuda(), deepest)?, [deepest; 32]);

    let overflow = simulate(deepest + 1).unwrap_err();
    assert_eq!(overflow.location().unwrap().line, 18);
    assert!(["SPG_STACK_BYTES", "stack_bytes"].iter().all(|it| overflow.help().unwrap().contains(it)), "{overflow}");
    let roomy = Device::simulator(SimulatorOptions::default().stack_bytes(1 << 17));
    assert_eq!(recurse(&roomy, 600)?, [600; 32]);
    Ok(())
}

#[test]
fn grid_sync_is_refused_by_name_and_the_device_lives_on() -> Result<()> {
    let device = cuda();
    let mut out = device.buffer_from(&[0])?;
    // It is loaded by name, since a build script would pass on its warning at every build.
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.cu");
    let source = "#include <cooperative_groups.h>
        __global__ void wait_for_grid(int* out) {
            *out = 1;
            cooperative_groups::this_grid().sync();
        }";
    std::fs::write(&file, source).unwrap();
    let kernel = spg::named::load(&file)?.kernel("wait_for_grid")?;
    let refusal = device.run(|cx| kernel.over(1).arg("out", &mut out).launch(cx)).unwrap_err();
    assert_eq!((refusal.kind(), refusal.location().unwrap().line), (ErrorKind::Unsupported, 4));
    assert!(refusal.message().contains("`grid.sync()` needs a cooperative launch"), "{refusal}");
    assert_eq!(out.read()?, [0]);
    Ok(())
}

#[test]
fn kernels_take_the_newest_branch_that_runs_and_share_their_variables() -> Result<()> {
    let device = cuda();
    let (mut told, mut later) = (device.buffer::<i32>(1)?, device.buffer::<i32>(1)?);
    device.run(|cx| {
        cx.set_constant(BIAS, &1)?;
        cx.launch_over(1, Tell { out: told.buffer_mut() })?;
        cx.launch_over(1, UseClusters { out: later.buffer_mut() })
    })?;
    let told = told.read()?[0];
    assert_eq!(later.read()?, [told + 1]);
    // A build for another GPU has no H100's branch.
    let is_default_build = option_env!("SPG_CUDA_ARCH").is_none() && device.info().kind() == DeviceKind::Simulator;
    if is_default_build || device.info().name().contains("H100") {
        assert_eq!(told, 901);
    }
    Ok(())
}
