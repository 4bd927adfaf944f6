use spg::Api;
use spg::prelude::*;

use super::kernels::typed_chain_slang::{Measure, Ramp};

/// A ramp from red to blue. The shader writes `float4`, and the buffer holds four bytes for each.
#[spg::node]
pub(crate) fn ramp<A: Api>(cx: &mut Frame<A>, length: usize) -> spg::Result<TypedBuffer<uchar4, A>> {
    let mut colors = cx.typed_buffer(length)?;
    let (first, last) = (float4(1.0, 0.0, 0.0, 1.0), float4(0.0, 0.0, 1.0, 1.0));
    cx.launch_over(length, Ramp { first, last, colors: colors.typed_mut() })?;
    Ok(colors)
}

/// The luma of each colour, from 0 to 1. The shader reads the bytes as `float4` again.
#[spg::node]
pub(crate) fn measure<A: Api>(cx: &mut Frame<A>, colors: &TypedBuffer<uchar4, A>) -> spg::Result<Buffer<f32, A>> {
    let mut lumas = cx.buffer(colors.len())?;
    cx.launch_over(colors.len(), Measure { colors: colors.typed(), lumas: lumas.buffer_mut() })?;
    Ok(lumas)
}
