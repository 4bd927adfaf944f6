//! The launches of the Slang kernels.

use super::generated::kernels::*;
use super::launches::{Launches, NodeApi, Rgba};
use super::pixel::Pixel;
use super::shaders::{Image, Shaders, strips};
use crate::Result;
use crate::prelude::*;

impl NodeApi for Vulkan {}

impl Launches for Vulkan {
    fn grayscale(cx: &mut Frame<Self>, color: &Rgba<Self>, gray: &mut Rgba<Self>) -> Result<()> {
        cx.launch_over(
            strips(color.size()),
            grayscale_slang::Grayscale { color: color.texture(), gray: gray.surface() },
        )
    }

    fn invert(cx: &mut Frame<Self>, color: &Rgba<Self>, negative: &mut Rgba<Self>) -> Result<()> {
        cx.launch_over(
            strips(color.size()),
            invert_slang::Invert { color: color.texture(), negative: negative.surface() },
        )
    }

    fn threshold(cx: &mut Frame<Self>, level: u32, color: &Rgba<Self>, mask: &mut Rgba<Self>) -> Result<()> {
        cx.launch_over(
            strips(color.size()),
            threshold_slang::Threshold { level, color: color.texture(), mask: mask.surface() },
        )
    }

    fn blur(
        cx: &mut Frame<Self>,
        axis: int2,
        weights: &Buffer<f32, Self>,
        color: &Rgba<Self>,
        blurred: &mut Rgba<Self>,
    ) -> Result<()> {
        cx.launch(blur_slang::Blur {
            axis,
            radius: (weights.len() - 1).try_into()?,
            weights: weights.buffer(),
            color: color.texture(),
            blurred: blurred.surface(),
        })
    }

    fn difference(
        cx: &mut Frame<Self>,
        current: &Rgba<Self>,
        previous: &Rgba<Self>,
        change: &mut Rgba<Self>,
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

    fn trail(cx: &mut Frame<Self>, decay: f32, color: &Rgba<Self>, history: &mut Rgba<Self>) -> Result<()> {
        cx.launch_over(
            strips(color.size()),
            trail_slang::Trail { decay, color: color.texture(), history: history.surface() },
        )
    }

    fn histogram(
        cx: &mut Frame<Self>,
        bins: i32,
        max_range: f32,
        coordinates: &Buffer<f32, Self>,
        counts: &Buffer<i32, Self>,
        chart: &mut Rgba<Self>,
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

    fn add<T: Pixel>(cx: &mut Frame<Self>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()> {
        T::SlangRead::add(cx, a, b, result)
    }

    fn multiply<T: Pixel>(cx: &mut Frame<Self>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()> {
        T::SlangRead::multiply(cx, a, b, result)
    }

    fn scale<T: Pixel>(cx: &mut Frame<Self>, input: &Image<T>, output: &mut Image<T>) -> Result<()> {
        T::SlangRead::scale(cx, input, output)
    }

    fn swizzle<T: Pixel>(cx: &mut Frame<Self>, sources: uint4, input: &Image<T>, output: &mut Image<T>) -> Result<()> {
        T::SlangRead::swizzle(cx, sources, input, output)
    }
}
