//! Nodes that combine two textures channel by channel.

use super::checks::common_size;
use super::launches::NodeApi;
use super::pixel::Pixel;
use crate::Result;
use crate::prelude::*;

/// Adds two textures of one size, in every channel. Bytes saturate.
#[spg::node]
pub fn add<T: Pixel, A: NodeApi>(
    cx: &mut Frame<A>,
    a: &Texture2D<T, A>,
    b: &Texture2D<T, A>,
) -> Result<Texture2D<T, A>> {
    let mut result = cx.image(common_size(("a", a.size()), ("b", b.size()))?)?;
    A::add(cx, a, b, &mut result)?;
    Ok(result)
}

/// Multiplies two textures of one size, in every channel. Bytes give `a * b / 255`, rounded down.
#[spg::node]
pub fn multiply<T: Pixel, A: NodeApi>(
    cx: &mut Frame<A>,
    a: &Texture2D<T, A>,
    b: &Texture2D<T, A>,
) -> Result<Texture2D<T, A>> {
    let mut result = cx.image(common_size(("a", a.size()), ("b", b.size()))?)?;
    A::multiply(cx, a, b, &mut result)?;
    Ok(result)
}
