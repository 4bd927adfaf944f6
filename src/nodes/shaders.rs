//! The launches of the Slang kernels that have an entry point for each way of reading a texel.

use std::any::TypeId;

use super::generated::kernels::*;
use crate::bind::{Float, ReadAs, Unsigned};
use crate::prelude::*;
use crate::{Result, Texel};

/// The pixels that a thread of a pointwise shader takes: `TILES` in `strip.slang`.
const STRIP_PIXELS: usize = 4;

/// The threads of a pointwise shader that writes an image of this size.
pub(super) fn strips(size: Size2D) -> Size2D {
    Size2D { height: size.height.div_ceil(STRIP_PIXELS), ..size }
}

pub(super) type Image<T> = Texture2D<T, Vulkan>;

/// The entry points for the formats that a shader reads in one way: as floats, or as unsigned integers.
#[allow(unreachable_pub, reason = "`Pixel` names it")]
pub trait Shaders<T> {
    fn add(cx: &mut Frame<Vulkan>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()>;
    fn multiply(cx: &mut Frame<Vulkan>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()>;
    fn scale(cx: &mut Frame<Vulkan>, input: &Image<T>, output: &mut Image<T>) -> Result<()>;
    fn swizzle(cx: &mut Frame<Vulkan>, sources: uint4, input: &Image<T>, output: &mut Image<T>) -> Result<()>;
}

impl<T: Texel + ReadAs<Float, Vulkan>> Shaders<T> for Float {
    fn add(cx: &mut Frame<Vulkan>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()> {
        cx.launch_over(strips(a.size()), add_slang::Add { a: a.texture(), b: b.texture(), result: result.surface() })
    }

    fn multiply(cx: &mut Frame<Vulkan>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()> {
        cx.launch_over(
            strips(a.size()),
            multiply_slang::Multiply {
                holds_bytes: TypeId::of::<T>() == TypeId::of::<uchar4>(),
                a: a.texture(),
                b: b.texture(),
                result: result.surface(),
            },
        )
    }

    fn scale(cx: &mut Frame<Vulkan>, input: &Image<T>, output: &mut Image<T>) -> Result<()> {
        cx.launch_over(strips(output.size()), scale_slang::Resize { input: input.texture(), output: output.surface() })
    }

    fn swizzle(cx: &mut Frame<Vulkan>, sources: uint4, input: &Image<T>, output: &mut Image<T>) -> Result<()> {
        cx.launch_over(
            strips(input.size()),
            swizzle_slang::Swizzle { sources, input: input.texture(), output: output.surface() },
        )
    }
}

impl<T: Texel + ReadAs<Unsigned, Vulkan>> Shaders<T> for Unsigned {
    fn add(cx: &mut Frame<Vulkan>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()> {
        cx.launch_over(
            strips(a.size()),
            add_slang::AddUint { a: a.texture(), b: b.texture(), result: result.surface() },
        )
    }

    fn multiply(cx: &mut Frame<Vulkan>, a: &Image<T>, b: &Image<T>, result: &mut Image<T>) -> Result<()> {
        cx.launch_over(
            strips(a.size()),
            multiply_slang::MultiplyUint { a: a.texture(), b: b.texture(), result: result.surface() },
        )
    }

    fn scale(cx: &mut Frame<Vulkan>, input: &Image<T>, output: &mut Image<T>) -> Result<()> {
        cx.launch_over(
            strips(output.size()),
            scale_slang::ResizeUint { input: input.texture(), output: output.surface() },
        )
    }

    fn swizzle(cx: &mut Frame<Vulkan>, sources: uint4, input: &Image<T>, output: &mut Image<T>) -> Result<()> {
        cx.launch_over(
            strips(input.size()),
            swizzle_slang::SwizzleUint { sources, input: input.texture(), output: output.surface() },
        )
    }
}
