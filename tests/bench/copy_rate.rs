//! Work that memory bounds, against the driver's own copies.

#![allow(unsafe_code, reason = "the baselines are the driver's own API")]

use spg::interop::cudarc_0_19::cudarc::driver::sys;
use spg::interop::cudarc_0_19::{address, stream};
use spg::nodes::{self, NodeApi};
use spg::prelude::*;
use spg::{Error, Result};

use crate::bare::check;
use crate::harness::Figure::BytesPerSecond;
use crate::harness::{Report, Target};
use crate::timing::{medians, time};

const SIZE: Size2D = Size2D { width: 8192, height: 8192 };
const PIXELS: usize = SIZE.width * SIZE.height;
const BYTES: usize = PIXELS * size_of::<uchar4>();
const STEPS: usize = 40;

/// Noise, which no memory compression can help with.
pub(crate) fn noise(count: usize) -> Vec<uchar4> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| random.u32(..).to_le_bytes().into()).collect()
}

pub(crate) fn cuda_nodes(report: &mut Report) -> Result<()> {
    pointwise::<Cuda>(report, "CUDA", 0.95)
}

pub(crate) fn slang_nodes(report: &mut Report) -> Result<()> {
    pointwise::<Vulkan>(report, "Slang", 0.80)
}

fn pointwise<A: NodeApi>(report: &mut Report, language: &str, least: f64) -> Result<()> {
    let (Some(cuda), Some(device)) = (report.gpu::<Cuda>()?, report.fusing_gpu::<A>()?) else { return Ok(()) };
    let pixels = noise(PIXELS + 1);
    let (a, b) = (device.image_from(SIZE, &pixels[..PIXELS])?, device.image_from(SIZE, &pixels[1..])?);
    let (source, destination) = (cuda.buffer_from(&pixels[..PIXELS])?, cuda.buffer::<uchar4>(PIXELS)?);
    let (from, to, stream) = (address(&source)?, address(&destination)?, stream(&cuda)?);
    // SAFETY: both buffers hold that many bytes.
    let copy = || check(unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, BYTES, stream.cu_stream()) });

    type Node<'a, A> = &'a mut dyn FnMut(&mut Frame<A>) -> Result<Texture2D<uchar4, A>>;
    let mut history = State::default();
    // With the number of whole images that each reads and writes.
    let nodes: [(&str, usize, Node<'_, A>); 8] = [
        ("grayscale", 2, &mut |cx| nodes::grayscale(cx, &a)),
        ("invert", 2, &mut |cx| nodes::invert(cx, &a)),
        ("threshold", 2, &mut |cx| nodes::threshold(cx, &a, 128)),
        ("swizzle", 2, &mut |cx| nodes::swizzle(cx, &a, "zyx1")),
        ("add", 3, &mut |cx| nodes::add(cx, &a, &b)),
        ("multiply", 3, &mut |cx| nodes::multiply(cx, &a, &b)),
        ("difference", 3, &mut |cx| nodes::difference(cx, &a, &b)),
        ("trail", 3, &mut |cx| nodes::trail(cx, &a, 0.9, &mut history)),
    ];
    for (name, images, node) in nodes {
        let [copied, computed] = medians(
            9,
            [&mut || time(STEPS, copy, || cuda.synchronize()), &mut || {
                time(STEPS, || device.run(|cx| node(cx).map(drop)), || device.synchronize())
            }],
        )?;
        report.add(
            &format!("{language} {name}, 8192×8192 `uchar4`"),
            BytesPerSecond((images * BYTES) as f64 / computed.wall),
            "device-to-device copy",
            BytesPerSecond((2 * BYTES) as f64 / copied.wall),
            Target::AtLeast(least),
        );
    }
    Ok(())
}

pub(crate) fn upload(report: &mut Report) -> Result<()> {
    const FRAME: Size2D = Size2D { width: 3840, height: 2160 };
    const COUNT: usize = FRAME.width * FRAME.height;
    const FRAME_BYTES: usize = COUNT * size_of::<uchar4>();

    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let (pixels, mut staging, mut texture) = (noise(COUNT), device.staging(COUNT)?, device.image(FRAME)?);
    staging.elements_mut()?.copy_from_slice(&pixels);

    let (buffer, stream) = (device.buffer::<uchar4>(COUNT)?, stream(&device)?);
    // SAFETY: it is filled before it is read.
    let mut pinned = unsafe { stream.context().alloc_pinned::<u8>(FRAME_BYTES) }.map_err(Error::other)?;
    let pinned = pinned.as_mut_slice().map_err(Error::other)?;
    pinned.fill(1);
    let (from, to) = (pinned.as_ptr().cast(), address(&buffer)?);
    // SAFETY: both hold that many bytes, and outlive the wait for the copy.
    let copy = || check(unsafe { sys::cuMemcpyHtoDAsync_v2(to, from, FRAME_BYTES, stream.cu_stream()) });

    let [copied, staged] = medians(
        21,
        [&mut || time(8, copy, || device.synchronize()), &mut || {
            time(8, || texture.write_staged(&mut staging), || device.synchronize())
        }],
    )?
    .map(|timing| BytesPerSecond(FRAME_BYTES as f64 / timing.wall));
    crate::harness::ensure(texture.read()? == pixels, "the upload")?;
    report.add("CUDA upload of a 4K texture from staging", staged, "a pinned copy", copied, Target::AtLeast(0.9));
    Ok(())
}
