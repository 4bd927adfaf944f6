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

#[cfg(feature = "cuda")]
impl NodeApi for Cuda {}

#[cfg(feature = "slang")]
impl NodeApi for Vulkan {}

pub(super) type Rgba<A> = Texture2D<uchar4, A>;

/// Declares each launch, and sends it to the function of that name in `cuda.rs` or `slang.rs`.
macro_rules! launches {
    ($($name:ident $(<$pixel:ident>)? ($($parameter:ident: $ty:ty),+ $(,)?);)+) => {
        #[allow(unreachable_pub, reason = "it seals `NodeApi`")]
        pub trait Launches: Api + Sized {$(
            fn $name $(<$pixel: Pixel>)? (cx: &mut Frame<Self>, $($parameter: $ty),+) -> Result<()>;
        )+}

        #[cfg(feature = "cuda")]
        impl Launches for Cuda {$(
            fn $name $(<$pixel: Pixel>)? (cx: &mut Frame<Self>, $($parameter: $ty),+) -> Result<()> {
                #[cfg(feature = "slang")]
                if super::language::is_slang() {
                    return super::slang::$name(cx, $($parameter),+);
                }
                super::cuda::$name(cx, $($parameter),+)
            }
        )+}

        #[cfg(feature = "slang")]
        impl Launches for Vulkan {$(
            fn $name $(<$pixel: Pixel>)? (cx: &mut Frame<Self>, $($parameter: $ty),+) -> Result<()> {
                super::slang::$name(cx, $($parameter),+)
            }
        )+}
    };
}

launches! {
    grayscale(color: &Rgba<Self>, gray: &mut Rgba<Self>);
    invert(color: &Rgba<Self>, negative: &mut Rgba<Self>);
    threshold(level: u32, color: &Rgba<Self>, mask: &mut Rgba<Self>);
    blur(axis: int2, weights: &Buffer<f32, Self>, color: &Rgba<Self>, blurred: &mut Rgba<Self>);
    blur_tiles(weights: &Buffer<f32, Self>, color: &Rgba<Self>, blurred: &mut Rgba<Self>);
    difference(current: &Rgba<Self>, previous: &Rgba<Self>, change: &mut Rgba<Self>);
    trail(decay: f32, color: &Rgba<Self>, history: &mut Rgba<Self>);
    histogram(
        bins: i32,
        max_range: f32,
        coordinates: &Buffer<f32, Self>,
        counts: &Buffer<i32, Self>,
        chart: &mut Rgba<Self>,
    );
    add<T>(a: &Texture2D<T, Self>, b: &Texture2D<T, Self>, result: &mut Texture2D<T, Self>);
    multiply<T>(a: &Texture2D<T, Self>, b: &Texture2D<T, Self>, result: &mut Texture2D<T, Self>);
    scale<T>(input: &Texture2D<T, Self>, output: &mut Texture2D<T, Self>);
    swizzle<T>(sources: uint4, input: &Texture2D<T, Self>, output: &mut Texture2D<T, Self>);
}
