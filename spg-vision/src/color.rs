//! Grey, the order of channels, and the type of samples.

use spg::{Frame, Result};

use crate::image::{Color, Image, Pixels, with_images};
use crate::kernels::color_slang::Gray;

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
    input.require(input.format.channels >= 3, "3 or 4 channels", "give RGB or RGBA")?;
    let mut output = input.blank(cx, input.size, input.format.with_channels(1))?;
    cx.launch_over(output.runs(), with_images!(Gray {}, input, output).with_is_bgr(bgr))?;
    output.finish(cx)
}
