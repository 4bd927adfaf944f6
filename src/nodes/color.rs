//! Nodes that recolour each pixel by itself.

use super::launches::NodeApi;
use crate::Result;
use crate::prelude::*;

/// Replaces each pixel's colour with its luma, `0.299 r + 0.587 g + 0.114 b`, and keeps its alpha.
#[spg::node]
pub fn grayscale<A: NodeApi>(cx: &mut Frame<A>, color: &Texture2D<uchar4, A>) -> Result<Texture2D<uchar4, A>> {
    let mut gray = cx.image(color.size())?;
    A::grayscale(cx, color, &mut gray)?;
    Ok(gray)
}

/// Turns each pixel's colour to its negative, and keeps its alpha.
#[spg::node]
pub fn invert<A: NodeApi>(cx: &mut Frame<A>, color: &Texture2D<uchar4, A>) -> Result<Texture2D<uchar4, A>> {
    let mut negative = cx.image(color.size())?;
    A::invert(cx, color, &mut negative)?;
    Ok(negative)
}

/// Makes a pixel white if its luma is at least `level`, and black otherwise, and keeps its alpha.
#[spg::node]
pub fn threshold<A: NodeApi>(
    cx: &mut Frame<A>,
    color: &Texture2D<uchar4, A>,
    #[default(128)] level: u8,
) -> Result<Texture2D<uchar4, A>> {
    let mut mask = cx.image(color.size())?;
    A::threshold(cx, level.into(), color, &mut mask)?;
    Ok(mask)
}
