//! The launches of the Slang kernels that have an entry point for each way of reading a texel.

use std::any::TypeId;

use super::generated::kernels::*;
use crate::bind::{Float, ReadAs, Unsigned};
use crate::prelude::*;
use crate::{Api, Result, Texel};

/// The pixels that a thread of a pointwise shader takes: `TILES` in `strip.slang`.
const STRIP_PIXELS: usize = 4;

/// The threads of a pointwise shader that writes an image of this size.
pub(super) fn strips(size: Size2D) -> Size2D {
    Size2D { height: size.height.div_ceil(STRIP_PIXELS), ..size }
}

type Image<T, A> = Texture2D<T, A>;

/// The entry points for the formats that a shader reads in one way: as floats, or as unsigned integers.
#[allow(unreachable_pub, reason = "`Pixel` names it")]
pub trait Shaders<T> {
    fn add<A: Api>(cx: &mut Frame<A>, a: &Image<T, A>, b: &Image<T, A>, result: &mut Image<T, A>) -> Result<()>;
    fn multiply<A: Api>(cx: &mut Frame<A>, a: &Image<T, A>, b: &Image<T, A>, result: &mut Image<T, A>) -> Result<()>;
    fn scale<A: Api>(cx: &mut Frame<A>, input: &Image<T, A>, output: &mut Image<T, A>) -> Result<()>;
    fn swizzle<A: Api>(cx: &mut Frame<A>, sources: uint4, input: &Image<T, A>, output: &mut Image<T, A>) -> Result<()>;
}

macro_rules! shaders {
    ($read:ident: $add:ident, $multiply:ident { $($field:ident: $value:expr)? }, $resize:ident, $swizzle:ident) => {
        impl<T: Texel + ReadAs<$read, Vulkan>> Shaders<T> for $read {
            fn add<A: Api>(
                cx: &mut Frame<A>,
                a: &Image<T, A>,
                b: &Image<T, A>,
                result: &mut Image<T, A>,
            ) -> Result<()> {
                let kernel = add_slang::$add { a: a.texture(), b: b.texture(), result: result.surface() };
                cx.launch_over(strips(a.size()), kernel)
            }

            fn multiply<A: Api>(
                cx: &mut Frame<A>,
                a: &Image<T, A>,
                b: &Image<T, A>,
                result: &mut Image<T, A>,
            ) -> Result<()> {
                let result = result.surface();
                let kernel = multiply_slang::$multiply { $($field: $value,)? a: a.texture(), b: b.texture(), result };
                cx.launch_over(strips(a.size()), kernel)
            }

            fn scale<A: Api>(cx: &mut Frame<A>, input: &Image<T, A>, output: &mut Image<T, A>) -> Result<()> {
                let threads = strips(output.size());
                cx.launch_over(threads, scale_slang::$resize { input: input.texture(), output: output.surface() })
            }

            fn swizzle<A: Api>(
                cx: &mut Frame<A>,
                sources: uint4,
                input: &Image<T, A>,
                output: &mut Image<T, A>,
            ) -> Result<()> {
                let kernel = swizzle_slang::$swizzle { sources, input: input.texture(), output: output.surface() };
                cx.launch_over(strips(input.size()), kernel)
            }
        }
    };
}

shaders!(Float: Add, Multiply { holds_bytes: TypeId::of::<T>() == TypeId::of::<uchar4>() }, Resize, Swizzle);
shaders!(Unsigned: AddUint, MultiplyUint {}, ResizeUint, SwizzleUint);
