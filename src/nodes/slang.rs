//! The launches of the Slang kernels, on either API.

use super::blur::tiles;
use super::generated::kernels::*;
use super::launches::Rgba;
use super::pixel::Pixel;
use super::shaders::{Shaders, strips};
use crate::prelude::*;
use crate::{Api, Result};

pub(super) fn grayscale<A: Api>(cx: &mut Frame<A>, color: &Rgba<A>, gray: &mut Rgba<A>) -> Result<()> {
    cx.launch_over(strips(color.size()), grayscale_slang::Grayscale { color: color.texture(), gray: gray.surface() })
}

pub(super) fn invert<A: Api>(cx: &mut Frame<A>, color: &Rgba<A>, negative: &mut Rgba<A>) -> Result<()> {
    cx.launch_over(strips(color.size()), invert_slang::Invert { color: color.texture(), negative: negative.surface() })
}

pub(super) fn threshold<A: Api>(cx: &mut Frame<A>, level: u32, color: &Rgba<A>, mask: &mut Rgba<A>) -> Result<()> {
    cx.launch_over(
        strips(color.size()),
        threshold_slang::Threshold { level, color: color.texture(), mask: mask.surface() },
    )
}

pub(super) fn blur<A: Api>(
    cx: &mut Frame<A>,
    axis: int2,
    weights: &Buffer<f32, A>,
    color: &Rgba<A>,
    blurred: &mut Rgba<A>,
) -> Result<()> {
    cx.launch(blur_slang::Blur {
        axis,
        radius: (weights.len() - 1).try_into()?,
        weights: weights.buffer(),
        color: color.texture(),
        blurred: blurred.surface(),
    })
}

pub(super) fn blur_tiles<A: Api>(
    cx: &mut Frame<A>,
    weights: &Buffer<f32, A>,
    color: &Rgba<A>,
    blurred: &mut Rgba<A>,
) -> Result<()> {
    use blur_tiles_slang::{BlurTiles, REACHED_ROWS, TILE_WIDTH};
    let radius = weights.try_len::<i32>()? - 1;
    let kernel = BlurTiles { weights: weights.buffer(), color: color.texture(), blurred: blurred.surface() };
    cx.launch_over(tiles(color.size(), radius, TILE_WIDTH, REACHED_ROWS), kernel.with_radius(radius))
}

pub(super) fn difference<A: Api>(
    cx: &mut Frame<A>,
    current: &Rgba<A>,
    previous: &Rgba<A>,
    change: &mut Rgba<A>,
) -> Result<()> {
    cx.launch_over(
        strips(current.size()),
        difference_slang::Difference {
            current: current.texture(),
            previous: previous.texture(),
            change: change.surface(),
        },
    )
}

pub(super) fn trail<A: Api>(cx: &mut Frame<A>, decay: f32, color: &Rgba<A>, history: &mut Rgba<A>) -> Result<()> {
    cx.launch_over(
        strips(color.size()),
        trail_slang::Trail { decay, color: color.texture(), history: history.surface() },
    )
}

pub(super) fn histogram<A: Api>(
    cx: &mut Frame<A>,
    bins: i32,
    max_range: f32,
    coordinates: &Buffer<f32, A>,
    counts: &Buffer<i32, A>,
    chart: &mut Rgba<A>,
) -> Result<()> {
    // As the shader's `GROUP_PIXELS`.
    let groups = (chart.width() * chart.height()).div_ceil(1 << 21);
    let kernel = histogram_slang::Histogram {
        bins,
        max_range,
        capacity: (coordinates.len() / 3).try_into()?,
        coordinates: coordinates.buffer(),
        counts: counts.buffer(),
        chart: chart.surface(),
    };
    cx.launch_over(Extent::blocks(groups), kernel)
}

pub(super) fn add<T: Pixel, A: Api>(
    cx: &mut Frame<A>,
    a: &Texture2D<T, A>,
    b: &Texture2D<T, A>,
    result: &mut Texture2D<T, A>,
) -> Result<()> {
    T::SlangRead::add(cx, a, b, result)
}

pub(super) fn multiply<T: Pixel, A: Api>(
    cx: &mut Frame<A>,
    a: &Texture2D<T, A>,
    b: &Texture2D<T, A>,
    result: &mut Texture2D<T, A>,
) -> Result<()> {
    T::SlangRead::multiply(cx, a, b, result)
}

pub(super) fn scale<T: Pixel, A: Api>(
    cx: &mut Frame<A>,
    input: &Texture2D<T, A>,
    output: &mut Texture2D<T, A>,
) -> Result<()> {
    T::SlangRead::scale(cx, input, output)
}

pub(super) fn swizzle<T: Pixel, A: Api>(
    cx: &mut Frame<A>,
    sources: uint4,
    input: &Texture2D<T, A>,
    output: &mut Texture2D<T, A>,
) -> Result<()> {
    T::SlangRead::swizzle(cx, sources, input, output)
}
