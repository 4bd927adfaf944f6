//! The launches of the CUDA kernels.

use super::blur::tiles;
use super::generated::kernels::*;
use super::launches::Rgba;
use super::pixel::Pixel;
use crate::Result;
use crate::prelude::*;

type Image<T> = Texture2D<T, Cuda>;

pub(super) fn grayscale(cx: &mut Frame<Cuda>, color: &Rgba<Cuda>, gray: &mut Rgba<Cuda>) -> Result<()> {
    let [width, height] = color.sides();
    cx.launch(grayscale_cu::Grayscale { width, height, color: color.texture(), gray: gray.surface() })
}

pub(super) fn invert(cx: &mut Frame<Cuda>, color: &Rgba<Cuda>, negative: &mut Rgba<Cuda>) -> Result<()> {
    let [width, height] = color.sides();
    cx.launch(invert_cu::Invert { width, height, color: color.texture(), negative: negative.surface() })
}

pub(super) fn threshold(cx: &mut Frame<Cuda>, level: u32, color: &Rgba<Cuda>, mask: &mut Rgba<Cuda>) -> Result<()> {
    let [width, height] = color.sides();
    cx.launch(threshold_cu::Threshold { width, height, level, color: color.texture(), mask: mask.surface() })
}

pub(super) fn blur(
    cx: &mut Frame<Cuda>,
    axis: int2,
    weights: &Buffer<f32, Cuda>,
    color: &Rgba<Cuda>,
    blurred: &mut Rgba<Cuda>,
) -> Result<()> {
    let [width, height] = color.sides();
    cx.launch(blur_cu::Blur {
        width,
        height,
        axis,
        radius: weights.try_len::<i32>()? - 1,
        weights: weights.buffer(),
        color: color.texture(),
        blurred: blurred.surface(),
    })
}

pub(super) fn blur_tiles(
    cx: &mut Frame<Cuda>,
    weights: &Buffer<f32, Cuda>,
    color: &Rgba<Cuda>,
    blurred: &mut Rgba<Cuda>,
) -> Result<()> {
    use blur_tiles_cu::{BlurTiles, REACHED_ROWS, TILE_WIDTH};
    let [width, height] = color.sides();
    let radius = weights.try_len::<i32>()? - 1;
    let extent = tiles(color.size(), radius, TILE_WIDTH, REACHED_ROWS).block(REACHED_ROWS as usize);
    let kernel =
        BlurTiles { width, height, weights: weights.buffer(), color: color.texture(), blurred: blurred.surface() };
    cx.launch_over(extent, kernel.variant(radius)?)
}

pub(super) fn difference(
    cx: &mut Frame<Cuda>,
    current: &Rgba<Cuda>,
    previous: &Rgba<Cuda>,
    change: &mut Rgba<Cuda>,
) -> Result<()> {
    let [width, height] = current.sides();
    let (current, previous) = (current.texture(), previous.texture());
    cx.launch(difference_cu::Difference { width, height, current, previous, change: change.surface() })
}

pub(super) fn trail(cx: &mut Frame<Cuda>, decay: f32, color: &Rgba<Cuda>, history: &mut Rgba<Cuda>) -> Result<()> {
    let [width, height] = color.sides();
    cx.launch(trail_cu::Trail { width, height, decay, color: color.texture(), history: history.surface() })
}

pub(super) fn histogram(
    cx: &mut Frame<Cuda>,
    bins: i32,
    max_range: f32,
    coordinates: &Buffer<f32, Cuda>,
    counts: &Buffer<i32, Cuda>,
    chart: &mut Rgba<Cuda>,
) -> Result<()> {
    let [width, height] = chart.sides();
    let kernel = histogram_cu::Histogram {
        width,
        height,
        bins,
        max_range,
        capacity: (coordinates.len() / 3).try_into()?,
        coordinates: coordinates.buffer(),
        counts: counts.buffer(),
        chart: chart.surface(),
    };
    cx.launch_over(Extent::blocks(1).block(1024), kernel)
}

pub(super) fn add<T: Pixel>(cx: &mut Frame<Cuda>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()> {
    let [width, height] = a.sides();
    if let Some((a, b)) = as_rgba(a).zip(as_rgba(b)) {
        let (a, b) = (a.texture(), b.texture());
        return cx.launch(add_cu::AddUchar4 { width, height, a, b, result: result.surface() });
    }
    cx.launch(add_cu::Add {
        width,
        height,
        channels: T::CHANNELS,
        channel_bytes: T::CHANNEL_BYTES,
        a: a.texture(),
        b: b.texture(),
        result: result.surface(),
    })
}

pub(super) fn multiply<T: Pixel>(
    cx: &mut Frame<Cuda>,
    a: &Image<T>,
    b: &Image<T>,
    result: &mut Image<T>,
) -> Result<()> {
    let [width, height] = a.sides();
    if let Some((a, b)) = as_rgba(a).zip(as_rgba(b)) {
        let (a, b) = (a.texture(), b.texture());
        return cx.launch(multiply_cu::MultiplyUchar4 { width, height, a, b, result: result.surface() });
    }
    cx.launch(multiply_cu::Multiply {
        width,
        height,
        channels: T::CHANNELS,
        channel_bytes: T::CHANNEL_BYTES,
        a: a.texture(),
        b: b.texture(),
        result: result.surface(),
    })
}

pub(super) fn scale<T: Pixel>(cx: &mut Frame<Cuda>, input: &Image<T>, output: &mut Image<T>) -> Result<()> {
    let [width, height] = output.sides();
    let [input_width, input_height] = input.sides();
    cx.launch(scale_cu::Resize {
        width,
        height,
        channels: T::CHANNELS,
        channel_bytes: T::CHANNEL_BYTES,
        input_width,
        input_height,
        input: input.texture(),
        output: output.surface(),
    })
}

pub(super) fn swizzle<T: Pixel>(
    cx: &mut Frame<Cuda>,
    sources: uint4,
    input: &Image<T>,
    output: &mut Image<T>,
) -> Result<()> {
    let [width, height] = input.sides();
    if let Some(input) = as_rgba(input) {
        let (input, output) = (input.texture(), output.surface());
        return cx.launch(swizzle_cu::SwizzleUchar4 { width, height, sources, input, output });
    }
    cx.launch(swizzle_cu::Swizzle {
        width,
        height,
        channels: T::CHANNELS,
        channel_bytes: T::CHANNEL_BYTES,
        sources,
        input: input.texture(),
        output: output.surface(),
    })
}

fn as_rgba<T: Pixel>(image: &Image<T>) -> Option<&Image<uchar4>> {
    (image as &dyn std::any::Any).downcast_ref()
}
