//! What the nodes need of an API: a launch of each kernel.

use super::pixel::Pixel;
use crate::prelude::*;
use crate::{Api, Result};

/// An API on which the ready-made nodes run: [`Cuda`] with the feature `cuda`, and [`Vulkan`] with `slang`.
#[diagnostic::on_unimplemented(
    message = "the ready-made nodes were not built for `{Self}`",
    note = "turn on spg's feature `cuda` for `Cuda`, or `slang` for `Vulkan`"
)]
pub trait NodeApi: Launches {}

pub(super) type Rgba<A> = Texture2D<uchar4, A>;

#[allow(unreachable_pub, reason = "it seals `NodeApi`")]
pub trait Launches: Api + Sized {
    fn grayscale(cx: &mut Frame<Self>, color: &Rgba<Self>, gray: &mut Rgba<Self>) -> Result<()>;

    fn invert(cx: &mut Frame<Self>, color: &Rgba<Self>, negative: &mut Rgba<Self>) -> Result<()>;

    fn threshold(cx: &mut Frame<Self>, level: u32, color: &Rgba<Self>, mask: &mut Rgba<Self>) -> Result<()>;

    fn blur(
        cx: &mut Frame<Self>,
        axis: int2,
        weights: &Buffer<f32, Self>,
        color: &Rgba<Self>,
        blurred: &mut Rgba<Self>,
    ) -> Result<()>;

    fn difference(
        cx: &mut Frame<Self>,
        current: &Rgba<Self>,
        previous: &Rgba<Self>,
        change: &mut Rgba<Self>,
    ) -> Result<()>;

    fn trail(cx: &mut Frame<Self>, decay: f32, color: &Rgba<Self>, history: &mut Rgba<Self>) -> Result<()>;

    fn histogram(
        cx: &mut Frame<Self>,
        bins: i32,
        max_range: f32,
        coordinates: &Buffer<f32, Self>,
        counts: &Buffer<i32, Self>,
        chart: &mut Rgba<Self>,
    ) -> Result<()>;

    fn add<T: Pixel>(
        cx: &mut Frame<Self>,
        a: &Texture2D<T, Self>,
        b: &Texture2D<T, Self>,
        result: &mut Texture2D<T, Self>,
    ) -> Result<()>;

    fn multiply<T: Pixel>(
        cx: &mut Frame<Self>,
        a: &Texture2D<T, Self>,
        b: &Texture2D<T, Self>,
        result: &mut Texture2D<T, Self>,
    ) -> Result<()>;

    fn scale<T: Pixel>(cx: &mut Frame<Self>, input: &Texture2D<T, Self>, output: &mut Texture2D<T, Self>)
    -> Result<()>;

    fn swizzle<T: Pixel>(
        cx: &mut Frame<Self>,
        sources: uint4,
        input: &Texture2D<T, Self>,
        output: &mut Texture2D<T, Self>,
    ) -> Result<()>;
}
