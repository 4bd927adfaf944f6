//! Every kind of resource, through kernels of both languages.

mod bindings;
mod bridge;
mod conversions;
mod limits;
mod missing;
mod round_trip;
mod samplers;
mod steady;
mod typed_buffers;
mod untyped;
mod wgpu_interop;

use spg::prelude::*;

use spg_tests::kernels::resources::{step_cu, step_slang};

/// Adds to each byte of a picture, and wraps.
#[spg::node]
fn step(
    cx: &mut Frame<Vulkan>,
    from: &Texture2D<uchar4, Vulkan>,
    amount: u32,
) -> spg::Result<Texture2D<uchar4, Vulkan>> {
    let mut to = cx.image(from.size())?;
    cx.launch(step_slang::Step { amount, from: from.texture(), to: to.surface() })?;
    Ok(to)
}

/// The same in CUDA.
#[spg::node]
fn cuda_step(
    cx: &mut Frame<Cuda>,
    from: &Texture2D<uchar4, Cuda>,
    amount: u32,
) -> spg::Result<Texture2D<uchar4, Cuda>> {
    let mut to = cx.image(from.size())?;
    let (width, height) = (from.width().try_into()?, from.height().try_into()?);
    cx.launch(step_cu::Step { width, height, amount, from: from.texture(), to: to.surface() })?;
    Ok(to)
}

/// A device that no other test shares, so that its counters and faults are this test's.
fn device<A: spg::Api>() -> Device<A> {
    Device::open(if spg_tests::gpu_is_required() { spg::DeviceChoice::Gpu } else { spg::DeviceChoice::Auto }).unwrap()
}

fn picture(size: Size2D, seed: u64) -> Vec<uchar4> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..size.width * size.height).map(|_| random.u32(..).to_le_bytes().into()).collect()
}

/// What `step` should give.
fn stepped(picture: &[uchar4], amount: u32) -> Vec<uchar4> {
    picture.iter().map(|&texel| <[u8; 4]>::from(texel).map(|byte| byte.wrapping_add(amount as u8)).into()).collect()
}

#[track_caller]
fn assert_fails<T>(result: spg::Result<T>, kind: spg::ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("it should have failed with {parts:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "`{error}` lacks one of {parts:?}");
}
