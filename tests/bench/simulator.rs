//! The CUDA simulator, which needs no GPU.

use spg::Result;
use spg::nodes::{self, NodeApi};
use spg::prelude::*;

use crate::copy_rate::noise;
use crate::harness::Figure::{Bytes, Seconds};
use crate::harness::{Report, Target};
use crate::heap;
use crate::timing::{Timing, medians, time};

const FULL_HD: Size2D = Size2D { width: 1920, height: 1080 };
const TEN_TIMES: Size2D = Size2D { width: 1920 * 5, height: 1080 * 2 };

/// Something that times grayscale on noise of this size.
fn timer<A: NodeApi>(device: &Device<A>, size: Size2D) -> Result<impl FnMut() -> Result<Timing>> {
    let color = device.image_from(size, &noise(size.width * size.height))?;
    Ok(move || time(1, || device.run(|cx| nodes::grayscale(cx, &color).map(drop)), || device.synchronize()))
}

pub(crate) fn grayscale(report: &mut Report) -> Result<()> {
    let Some(simulator) = report.cpu::<Cuda>()? else { return Ok(()) };
    let mut small = timer(&simulator, FULL_HD)?;
    if let Some(software) = report.cpu::<Vulkan>()? {
        let [cuda, slang] = medians(11, [&mut small, &mut timer(&software, FULL_HD)?])?.map(|it| Seconds(it.wall));
        report.add("simulated grayscale, 1920×1080", cuda, "Slang on software Vulkan", slang, Target::AtMost(10.0));
    }

    // A device of its own, so that each pool keeps its output.
    let Some(second) = report.cpu::<Cuda>()? else { return Ok(()) };
    let mut large = timer(&second, TEN_TIMES)?;
    let [once, tenfold] = medians(5, [&mut small, &mut large])?.map(|it| Seconds(it.wall));
    report.add("simulated grayscale, 9600×2160", tenfold, "a tenth of the pixels", once, Target::AtMost(11.0));

    let once = Bytes(heap::measure(|| small().map(drop))?.peak_bytes);
    let tenfold = Bytes(heap::measure(|| large().map(drop))?.peak_bytes);
    report.add("the same: memory besides the images", tenfold, "a tenth of the pixels", once, Target::AtMost(1.25));
    Ok(())
}
