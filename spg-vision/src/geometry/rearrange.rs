//! Crops, pads, flips and quarter turns, which change no bit of a pixel.

use spg::types::{float4, int2};
use spg::{Api, Extent, Frame, Result, Size2D};

use crate::border::{self, Border};
use crate::error::invalid;
use crate::image::{Image, Pixels, with_images};
use crate::kernels::rearrange_slang::{CUT_ROWS, Cut, SQUARE_SIDE, STRIP_ROWS, Shift, Turn};

/// The way in which [`flip()`] mirrors an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, spg_macros::Choice)]
pub enum Flip {
    /// Left and right change places.
    Horizontal,
    /// Top and bottom change places.
    Vertical,
    /// Both, which is a half turn.
    Both,
}

/// Copies a rectangle, as `image[top:bottom, left:right]` does in NumPy. It must lie inside the image.
#[spg_macros::node]
pub fn crop<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// Its first column.
    left: usize,
    /// Its first row.
    top: usize,
    /// The column after its last.
    right: usize,
    /// The row after its last.
    bottom: usize,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let Size2D { width, height } = input.size;
    let rectangle = || format!("the rectangle from ({left}, {top}) to ({right}, {bottom})");
    if left >= right || top >= bottom {
        return Err(invalid(format!("{} is empty", rectangle()), "give two corners, and not a corner and a size"));
    }
    if right > width || bottom > height {
        let message = format!("{} is not inside an image of {width}×{height}", rectangle());
        return Err(invalid(message, "make it smaller, or pad the image first"));
    }
    let size = Size2D { width: right - left, height: bottom - top };
    cut(cx, &input, left, top, size)?.finish(cx)
}

fn cut<A: Api>(cx: &mut Frame<A>, input: &Pixels<A>, left: usize, top: usize, size: Size2D) -> Result<Pixels<A>> {
    let pixel_bytes = input.format.pixel_bytes();
    if !input.pitch.is_multiple_of(4) || !(size.width * pixel_bytes).is_multiple_of(16) {
        return Window::at(int2(left as i32, top as i32), size).copy(cx, input);
    }
    let mut output = input.blank(cx, size, input.format)?;
    let threads = Size2D { width: output.pitch / 16, height: size.height.div_ceil(CUT_ROWS as usize) };
    let start = (top * input.pitch + left * pixel_bytes) as u32;
    let kernel = Cut { input: input.input(), output: output.output(), start };
    cx.launch_over(threads, kernel.with_is_shifted(!start.is_multiple_of(4)))?;
    Ok(output)
}

/// Adds pixels around an image, as OpenCV's `copyMakeBorder` does.
#[spg_macros::node]
#[allow(clippy::too_many_arguments, reason = "they are OpenCV's")]
pub fn pad<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    top: usize,
    bottom: usize,
    left: usize,
    right: usize,
    #[default(Border::Constant)] border: Border,
    /// The constant border's pixel: one number, or one for each channel.
    #[default(&[0.0])]
    value: &[f32],
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let size = Size2D {
        width: input.size.width.saturating_add(left).saturating_add(right),
        height: input.size.height.saturating_add(top).saturating_add(bottom),
    };
    // A margin that does not fit makes the result too large, which is refused.
    let first = int2((left as i32).wrapping_neg(), (top as i32).wrapping_neg());
    let outside = border::constant(value, input.format)?;
    Window { border, outside, ..Window::at(first, size) }.copy(cx, &input)?.finish(cx)
}

/// Mirrors an image.
#[spg_macros::node]
pub fn flip<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    #[default(Flip::Horizontal)] direction: Flip,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    Window::flipped(&input, direction).copy(cx, &input)?.finish(cx)
}

/// Turns an image by right angles, as OpenCV's `rotate` does.
#[spg_macros::node]
pub fn turn<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// The quarter turns clockwise, from −3 to 4.
    #[default(1)]
    quarters: i32,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let output = match quarters {
        0 | 4 => Window::at(int2(0, 0), input.size).copy(cx, &input),
        2 | -2 => Window::flipped(&input, Flip::Both).copy(cx, &input),
        1 | -3 => quarter_turn(cx, &input, true),
        3 | -1 => quarter_turn(cx, &input, false),
        _ => Err(invalid(format!("`quarters` is {quarters}"), "count quarter turns from -3 to 4, and not degrees")),
    };
    output?.finish(cx)
}

fn quarter_turn<A: Api>(cx: &mut Frame<A>, input: &Pixels<A>, is_clockwise: bool) -> Result<Pixels<A>> {
    let size = Size2D { width: input.size.height, height: input.size.width };
    let mut output = input.blank(cx, size, input.format)?;
    let side = SQUARE_SIDE as usize * if input.format.channels == 1 { 2 } else { 1 };
    let squares = Size2D { width: size.width.div_ceil(side), height: size.height.div_ceil(side) };
    cx.launch_over(Extent::blocks(squares), with_images!(Turn {}, input, output).with_is_clockwise(is_clockwise))?;
    Ok(output)
}

/// The pixels from `first` on, which may lie outside the image, in steps of one either way.
struct Window {
    first: int2,
    step: int2,
    size: Size2D,
    border: Border,
    outside: float4,
}

impl Window {
    fn at(first: int2, size: Size2D) -> Self {
        Self { first, step: int2(1, 1), size, border: Border::Replicate, outside: float4::default() }
    }

    fn flipped<A: Api>(image: &Pixels<A>, direction: Flip) -> Self {
        let axis = |is_flipped, length: i32| if is_flipped { (length - 1, -1) } else { (0, 1) };
        let (left, across) = axis(direction != Flip::Vertical, image.sides().x);
        let (top, down) = axis(direction != Flip::Horizontal, image.sides().y);
        Self { step: int2(across, down), ..Self::at(int2(left, top), image.size) }
    }

    fn copy<A: Api>(self, cx: &mut Frame<A>, input: &Pixels<A>) -> Result<Pixels<A>> {
        let Self { first, step, size, border, outside } = self;
        let mut output = input.blank(cx, size, input.format)?;
        let threads = strips(&output);
        let kernel = with_images!(Shift { first, step, outside }, input, output);
        cx.launch_over(threads, kernel.with_border_code(border as u32))?;
        Ok(output)
    }
}

/// The threads of a kernel that calls `moveStrip`.
pub(super) fn strips<A: Api>(output: &Pixels<A>) -> Size2D {
    Size2D { width: output.columns(), height: output.size.height.div_ceil(STRIP_ROWS as usize) }
}
