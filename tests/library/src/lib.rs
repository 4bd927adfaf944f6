//! A library of kernels and nodes, which `tests/downstream` builds on.

use spg::prelude::*;

spg::include_kernels!(pub);

pub use kernels::advance_cu::Particle;

/// Moves each particle on by `dt` seconds.
#[spg::node]
pub fn advance(
    cx: &mut Frame<Cuda>,
    particles: &Buffer<Particle, Cuda>,
    dt: f32,
) -> spg::Result<Buffer<Particle, Cuda>> {
    let (count, mut moved) = (particles.try_len()?, cx.buffer(particles.shape())?);
    let kernel = kernels::advance_cu::Advance { count, dt, from: particles.buffer(), to: moved.buffer_mut() };
    cx.launch_over(particles.len(), kernel)?;
    Ok(moved)
}
