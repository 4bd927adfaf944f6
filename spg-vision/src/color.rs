//! Grey, the order of channels, the type of samples, and the kind of image.

use spg::{Api, Frame, Result};

use crate::error::{check_finite, invalid};
use crate::image::{AnyImage, Color, Image, Pixels, Sample, with_images};
use crate::kernels::color_slang::{Convert, Gray, OPAQUE, ReorderChannels};

/// Turns RGB or RGBA into one channel, by BT.601's weights, as OpenCV's `cvtColor` does.
#[spg_macros::node]
pub fn gray<I: Image<Pixel: Color>>(
    cx: &mut Frame<I::Api>,
    rgb: &I,
    /// Whether blue comes first, as in OpenCV's own images.
    #[default(false)]
    bgr: bool,
) -> Result<I::Gray> {
    let input = Pixels::of(cx, rgb)?;
    input.require_color()?;
    let mut output = input.blank(cx, input.size, input.format.with_channels(1))?;
    cx.launch_over(output.runs(), with_images!(Gray {}, input, output).with_is_bgr(bgr))?;
    output.finish(cx)
}

/// Swaps, drops, repeats or adds channels.
#[spg_macros::node]
pub fn reorder_channels<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// A letter for each channel of the result, such as "bgr" or "rgba", where the input's are "rgba". A grey image
    /// has its one channel for each colour, and a missing alpha is opaque.
    order: &str,
) -> Result<AnyImage<I::Api>> {
    let input = Pixels::of(cx, image)?;
    reorder(cx, &input, order)?.finish(cx)
}

pub(crate) fn reorder<A: Api>(cx: &mut Frame<A>, input: &Pixels<A>, order: &str) -> Result<Pixels<A>> {
    let digits = digits_of(order, input.format.channels)?;
    let mut output = input.blank(cx, input.size, input.format.with_channels(order.len()))?;
    cx.launch_over(output.runs(), with_images!(ReorderChannels {}, input, output).with_order(digits))?;
    Ok(output)
}

/// The `order` of `kernels/color.slang`.
fn digits_of(order: &str, channels: usize) -> Result<u32> {
    let help = "give 1 to 4 of the letters r, g, b and a, such as \"bgr\"";
    if !(1..=4).contains(&order.chars().count()) {
        return Err(invalid(format!("`order` is {order:?}, but a pixel has 1 to 4 channels"), help));
    }
    order.chars().rev().try_fold(0, |digits, letter| {
        let digit = match "rgba".find(letter.to_ascii_lowercase()) {
            None => return Err(invalid(format!("`order` has {letter:?}, which is no channel"), help)),
            Some(channel) if channel < channels => channel as u32,
            Some(3) => OPAQUE,
            Some(_) if channels == 1 => 0,
            Some(_) => return Err(invalid("`order` has 'b', but the image has 2 channels", "they are r and g")),
        };
        Ok(digits << 4 | digit)
    })
}

/// Gives `image * scale + offset` in another type of sample, as OpenCV's `convertTo` does.
///
/// Integers are rounded half to even and saturated, and NaN becomes 0. Nothing is scaled unless you say so.
#[spg_macros::node]
pub fn convert<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    dtype: Sample,
    /// Such as 1/255 from bytes to floats, or 1/257 from 16 bits to 8.
    #[default(1.0)]
    scale: f32,
    #[default(0.0)] offset: f32,
) -> Result<AnyImage<I::Api>> {
    check_finite("scale", &[scale])?;
    check_finite("offset", &[offset])?;
    let input = Pixels::of(cx, image)?;
    let mut output = input.blank(cx, input.size, input.format.with_sample(dtype))?;
    // Only the negative zero leaves every number as it is.
    let offset = if offset == 0.0 { -0.0 } else { offset };
    cx.launch_over(output.runs(), with_images!(Convert { scale, offset }, input, output))?;
    output.finish(cx)
}

/// Copies an image into a buffer with no gaps between its rows.
///
/// Each node copies a texture in and out. After this one, the next nodes need no copies, and can be fused.
#[spg_macros::node]
pub fn to_buffer<I: Image>(cx: &mut Frame<I::Api>, image: &I) -> Result<AnyImage<I::Api>> {
    let mut input = Pixels::of(cx, image)?;
    input.is_texture = false;
    reorder(cx, &input, &"rgba"[..input.format.channels])?.finish(cx)
}

/// Copies an image into a texture. Three channels become four, with an opaque alpha.
#[spg_macros::node]
pub fn to_texture<I: Image>(cx: &mut Frame<I::Api>, image: &I) -> Result<AnyImage<I::Api>> {
    let mut input = Pixels::of(cx, image)?;
    input.is_texture = true;
    reorder(cx, &input, &"rgba"[..input.format.channels.next_power_of_two()])?.finish(cx)
}
