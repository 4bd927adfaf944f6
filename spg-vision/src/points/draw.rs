//! Showing projected points.

use spg::{Buffer, Frame, Result};

use super::checks::check_positive;
use crate::error::invalid;
use crate::image::{Color, Image, Pixels, with_images};
use crate::kernels::points::draw_slang::DrawPoints;

/// Each pixel looks at all within the radius.
const MAX_RADIUS: usize = 16;

/// Draws projected points over an RGB or RGBA picture, from red for near through green to blue for far.
#[spg_macros::node]
pub fn draw_points<I: Image<Pixel: Color>>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// The `image` of `project_to_camera`, at the picture's size.
    depth: &Buffer<f32, I::Api>,
    /// From 0, for one pixel, to 16.
    #[default(1)]
    radius: usize,
    /// The depth from which points are blue.
    #[default(50.0)]
    max_depth: f32,
) -> Result<I::Like> {
    check_positive("max_depth", max_depth)?;
    if radius > MAX_RADIUS {
        return Err(invalid(format!("`radius` is {radius}"), format!("give a number from 0 to {MAX_RADIUS}")));
    }
    let input = Pixels::of(cx, image)?;
    input.require(input.format.channels >= 3, "3 or 4 channels", "give RGB or RGBA")?;
    let sides = [input.size.height, input.size.width];
    if depth.shape().lengths() != sides {
        let message = format!("`depth` is shaped {:?}, but the picture {sides:?}", depth.shape().lengths());
        return Err(invalid(message, "project the points at the picture's width and height"));
    }
    let mut output = input.blank(cx, input.size, input.format)?;
    let threads = output.runs();
    let radius = radius as i32;
    cx.launch_over(threads, with_images!(DrawPoints { depths: depth.buffer(), radius, max_depth }, input, output))?;
    output.finish(cx)
}
