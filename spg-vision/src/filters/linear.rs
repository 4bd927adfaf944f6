//! Weighted sums of each pixel's neighbours.

use spg::{Api, Buffer, Frame, Result, Size2D};

use super::stencil::{Join, Stencil, check_taps};
use super::taps;
use crate::Border;
use crate::error::{check_finite, invalid};
use crate::image::{Image, Pixels, Sample};

/// Blurs an image with a Gaussian, as OpenCV's `GaussianBlur` does.
#[spg_macros::node]
pub fn gaussian<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// In pixels. If it is 0, it follows from `size`.
    sigma: f64,
    /// The odd numbers of taps across and down. Without it they reach three sigmas for bytes, and else four.
    #[default(None)]
    size: Option<Size2D>,
    #[default(Border::Reflect101)] border: Border,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let sample = input.format.sample;
    let size = gaussian_size(sigma, size, sample)?;
    let [across, down] = [size.width, size.height].map(|length| taps::gaussian(sigma, length, sample));
    sum(border, sample).separable(cx, &input, &across, &down)?.finish(cx)
}

fn gaussian_size(sigma: f64, size: Option<Size2D>, sample: Sample) -> Result<Size2D> {
    if !sigma.is_finite() || sigma < 0.0 || sigma == 0.0 && size.is_none() {
        return Err(invalid(format!("`sigma` is {sigma}"), "give a number of pixels above 0, or 0 and a `size`"));
    }
    let Some(size @ Size2D { width, height }) = size else {
        let length = taps::gaussian_length(sigma, sample);
        let size = Size2D { width: length, height: length };
        return check_taps("sigma", size, true).map(|()| size);
    };
    if width.is_multiple_of(2) || height.is_multiple_of(2) {
        return Err(invalid(format!("`size` is {width}×{height}"), "give odd numbers, or leave it to `sigma`"));
    }
    check_taps("size", size, true).map(|()| size)
}

/// Gives each pixel the mean of a rectangle around it, as OpenCV's `blur` does.
#[spg_macros::node]
pub fn box_blur<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// The rectangle's width and height.
    size: Size2D,
    #[default(Border::Reflect101)] border: Border,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    check_taps("size", size, true)?;
    let [across, down] = [size.width, size.height].map(|length| vec![1.0 / length as f32; length]);
    sum(border, input.format.sample).separable(cx, &input, &across, &down)?.finish(cx)
}

/// Gives each pixel a weighted sum of its neighbours, as OpenCV's `filter2D` does. The kernel is not mirrored.
///
/// Integers saturate, so convert an image to floats first if sums below 0 matter.
#[spg_macros::node]
pub fn convolve<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// The weights, row by row. The pixel's own is at half of each side.
    kernel: &[Vec<f32>],
    #[default(Border::Reflect101)] border: Border,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    convolve_pixels(cx, &input, kernel, border)?.finish(cx)
}

fn convolve_pixels<A: Api>(
    cx: &mut Frame<A>,
    input: &Pixels<A>,
    rows: &[Vec<f32>],
    border: Border,
) -> Result<Pixels<A>> {
    let size = Size2D { width: rows.first().map_or(0, Vec::len), height: rows.len() };
    check_taps("kernel", size, false)?;
    if rows.iter().any(|row| row.len() != size.width) {
        return Err(invalid("the rows of `kernel` differ in length", "fill the short ones with zeros"));
    }
    let weights = rows.concat();
    check_finite("kernel", &weights)?;
    sum(border, input.format.sample).whole(cx, input, size, &weights)
}

/// Takes a derivative in `f32`, as OpenCV's `Sobel` does.
#[spg_macros::node]
pub fn sobel<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// The order of the derivative along x.
    dx: usize,
    /// The same along y.
    dy: usize,
    /// The odd number of taps along each axis, up to 31. With 1, nothing is smoothed.
    #[default(3)]
    size: usize,
    /// A factor for the result.
    #[default(1.0)]
    scale: f32,
    #[default(Border::Reflect101)] border: Border,
) -> Result<I::Float> {
    let input = Pixels::of(cx, image)?;
    let [across, down] = sobel_taps(dx, dy, size, scale)?;
    sum(border, Sample::Float32).separable(cx, &input, &across, &down)?.finish(cx)
}

/// Takes a derivative of bytes in `i16`, as OpenCV's `Sobel` to `CV_16S` does. It is faster than [`sobel`].
///
/// The result is shaped `[height, width]`, and then any channels.
#[spg_macros::node]
pub fn sobel_int16<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// The order of the derivative along x.
    dx: usize,
    /// The same along y.
    dy: usize,
    /// The odd number of taps along each axis, up to 31. With 1, nothing is smoothed.
    #[default(3)]
    size: usize,
    /// A factor for the result.
    #[default(1.0)]
    scale: f32,
    #[default(Border::Reflect101)] border: Border,
) -> Result<Buffer<i16, I::Api>> {
    let input = Pixels::of(cx, image)?;
    input.require(input.format.sample == Sample::Uint8, "samples of uint8", "use `sobel`, which gives floats")?;
    let [across, down] = sobel_taps(dx, dy, size, scale)?;
    let shorts = match (input.size, input.format.channels) {
        (size, 1) => cx.buffer(size)?,
        (Size2D { width, height }, channels) => cx.buffer([height, width, channels])?,
    };
    let mut output = Pixels::over((&shorts).into(), input.size, input.format.with_sample(Sample::Uint16))?;
    sum(border, Sample::Uint16).fill_tiles(cx, &input, [&across, &down], &mut output, true)?;
    Ok(shorts)
}

/// The weights across and down.
fn sobel_taps(dx: usize, dy: usize, size: usize, scale: f32) -> Result<[Vec<f32>; 2]> {
    if size.is_multiple_of(2) || size > 31 {
        return Err(invalid(format!("`size` is {size}"), "give an odd number up to 31"));
    }
    let highest = size.max(3) - 1;
    if !(1..=highest).contains(&dx.max(dy)) {
        let help = format!("make one at least 1, and neither over {highest} for a `size` of {size}");
        return Err(invalid(format!("`dx` is {dx} and `dy` is {dy}"), help));
    }
    check_finite("scale", &[scale])?;
    let [mut across, down] = [dx, dy].map(|order| taps::derivative(order, if order > 0 { size.max(3) } else { size }));
    across.iter_mut().for_each(|weight| *weight *= scale);
    Ok([across, down])
}

fn sum(border: Border, sample: Sample) -> Stencil {
    Stencil { join: Join::Sum, border, sample }
}
