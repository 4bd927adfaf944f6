//! Nodes that move pixels or channels.

use super::checks::invalid;
use super::launches::NodeApi;
use super::pixel::Pixel;
use crate::Result;
use crate::prelude::*;

/// The kernels' numbers for a channel that gets a constant. 0 to 3 are the input's channels.
const ZERO: u32 = 4;
const ONE: u32 = 5;

/// Resizes a texture by nearest neighbour. Each side is multiplied by its factor and rounded down, to at least 1.
#[spg::node]
pub fn scale<T: Pixel, A: NodeApi>(
    cx: &mut Frame<A>,
    input: &Texture2D<T, A>,
    #[default(0.5)] scale_x: f32,
    #[default(0.5)] scale_y: f32,
) -> Result<Texture2D<T, A>> {
    let (width, height) = (scaled(input.width(), "scale_x", scale_x)?, scaled(input.height(), "scale_y", scale_y)?);
    let mut output = cx.image(Size2D { width, height })?;
    A::scale(cx, input, &mut output)?;
    Ok(output)
}

fn scaled(side: usize, name: &str, factor: f32) -> Result<usize> {
    if !(factor.is_finite() && factor >= 0.0) {
        return Err(invalid(format!("`{name}` is {factor}; make it a finite factor of 0 or more")));
    }
    Ok(((side as f32 * factor) as usize).max(1))
}

/// Rearranges a texture's channels by a `pattern` such as `"zyx1"`.
///
/// Each channel gets what its letter names, in either case: `x`, `y`, `z` or `w` of the input, `0`, or `1`, which is
/// 255 for bytes. A channel that the input lacks reads as 0, and letters for such channels may be left out.
#[spg::node]
pub fn swizzle<T: Pixel, A: NodeApi>(
    cx: &mut Frame<A>,
    input: &Texture2D<T, A>,
    #[default("xyzw")] pattern: &str,
) -> Result<Texture2D<T, A>> {
    let sources = sources(pattern, T::CHANNELS as usize)?;
    let mut output = cx.image(input.size())?;
    A::swizzle(cx, sources, input, &mut output)?;
    Ok(output)
}

fn sources(pattern: &str, channels: usize) -> Result<uint4> {
    let letters = pattern.chars().count();
    if !(channels..=4).contains(&letters) {
        return Err(invalid(format!(
            "the pattern {pattern:?} has {letters} letters; give one for each of the texture's {channels} channels"
        )));
    }
    let mut sources = [ZERO; 4];
    for (source, letter) in sources.iter_mut().zip(pattern.chars()) {
        *source = match "xyzw".find(letter.to_ascii_lowercase()) {
            Some(channel) if channel < channels => channel as u32,
            Some(_) => ZERO,
            None if letter == '0' => ZERO,
            None if letter == '1' => ONE,
            None => return Err(invalid(format!("the pattern {pattern:?} has {letter:?}; use x, y, z, w, 0 or 1"))),
        };
    }
    Ok(sources.into())
}
