//! The host's cost of one typed CUDA launch.

#![allow(unsafe_code, reason = "cudarc's launch is unsafe")]

use spg::interop::cudarc_0_19::cudarc::driver::{LaunchConfig, PushKernelArg};
use spg::interop::cudarc_0_19::cudarc::nvrtc::Ptx;
use spg::prelude::*;
use spg::{Error, Result};
use spg_tests::kernels::bench::brighten_cu::Brighten;

use crate::bare::binary;
use crate::hand_written::{BLOCK_SIDE, GRID_SIDE, HandWritten, SIZE};
use crate::harness::Figure::{Count, Seconds};
use crate::harness::{Report, Target, ensure};
use crate::heap;
use crate::timing::{medians, time};

const LAUNCHES: usize = 512;
const LAUNCHES_A_FRAME: usize = 16;

type Image = Texture2D<uchar4, Cuda>;

/// Submits [`LAUNCHES`] launches, in frames of `a_frame`.
fn launch_typed(device: &Device<Cuda>, a_frame: usize, input: &Image, output: &mut Image) -> Result<()> {
    let side = SIZE.width.try_into()?;
    (0..LAUNCHES / a_frame).try_for_each(|_| {
        device.run(|cx| {
            (0..a_frame).try_for_each(|_| {
                let (input, output) = (input.texture(), output.surface());
                cx.launch(Brighten { width: side, height: side, amount: 1, input, output })
            })
        })
    })
}

pub(crate) fn typed_launch(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let hand = HandWritten::new(&device)?;
    let (input, mut output, mut other_output) = (device.image(SIZE)?, device.image(SIZE)?, device.image(SIZE)?);

    let module = hand.bare.stream.context().load_module(Ptx::from_binary(binary::<Brighten>().to_vec()));
    let function = module.and_then(|module| module.load_function("brighten")).map_err(Error::other)?;
    let launch_built = || {
        let (side, amount) = (SIZE.width as i32, 1_i32);
        let (grid_dim, block_dim) = ((GRID_SIDE, GRID_SIDE, 1), (BLOCK_SIDE, BLOCK_SIDE, 1));
        let mut builder = hand.bare.stream.launch_builder(&function);
        builder.arg(&side).arg(&side).arg(&amount).arg(&hand.textures[0]).arg(&hand.surfaces[1]);
        // SAFETY: the arguments are those that the kernel declares.
        unsafe { builder.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }.map_err(Error::other)?;
        Ok(())
    };
    let launch_bare = || (0..LAUNCHES).try_for_each(|_| hand.launch(1, 0, 1));

    let [bare, built, together, alone] = medians(
        201,
        [
            &mut || time(1, launch_bare, || hand.bare.wait()),
            &mut || time(1, || (0..LAUNCHES).try_for_each(|_| launch_built()), || hand.bare.wait()),
            &mut || time(1, || launch_typed(&device, LAUNCHES_A_FRAME, &input, &mut output), || device.synchronize()),
            &mut || time(1, || launch_typed(&device, 1, &input, &mut other_output), || device.synchronize()),
        ],
    )?
    .map(|batch| Seconds(batch.host / LAUNCHES as f64));
    ensure(output.read()?.iter().all(|&pixel| pixel == uchar4(1, 1, 1, 0)), "the typed launch")?;

    let bare_name = "bare `cuLaunchKernelEx`";
    report.add("typed CUDA launch, 16 a frame: host time", together, bare_name, bare, Target::AtMost(1.05));
    report.add("typed CUDA launch, alone in its frame: host time", alone, bare_name, bare, Target::AtMost(1.05));
    report.add("typed CUDA launch, 16 a frame: host time", together, "cudarc's launch builder", built, Target::None);

    let typed = heap::measure(|| launch_typed(&device, 1, &input, &mut output))?.allocations;
    let bare = heap::measure(launch_bare)?.allocations;
    report.add("512 typed CUDA launches: heap allocations", Count(typed), bare_name, Count(bare), Target::AtMost(1.0));
    device.synchronize()
}
