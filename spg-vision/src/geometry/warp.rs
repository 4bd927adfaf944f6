//! Reading an image where a map or a matrix says.

use spg::types::float4;
use spg::{Api, Frame, Result, Size2D};

use super::Interpolation;
use super::matrix::{self, AFFINE_ROW, Matrix};
use crate::border::{self, Border};
use crate::error::{check_finite, invalid};
use crate::image::{Format, Image, Pixels, Sample, with_images};
use crate::kernels::warp_slang::{Map, Remap, Transform};

/// Gives each pixel what the image shows at the position that a map holds for it, as OpenCV's `remap` does.
///
/// The result has the map's size. Pixel centres are at whole numbers, and a NaN lies outside.
#[spg_macros::node]
pub fn remap<I: Image, M: Image<Api = I::Api>>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// Floats: x and y as two channels, or x alone.
    map: &M,
    /// y, if `map` has only x.
    map_y: Option<&M>,
    #[default(Interpolation::Linear)] filter: Interpolation,
    #[default(Border::Constant)] border: Border,
    /// The constant border's pixel: one number, or one for each channel.
    #[default(&[0.0])]
    value: &[f32],
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let reading = Reading::new(filter, border, value, input.format)?;
    let map = Pixels::of(cx, map)?;
    let map_y = map_y.map(|map_y| Pixels::of(cx, map_y)).transpose()?;
    remap_pixels(cx, &input, &map, map_y.as_ref(), reading)?.finish(cx)
}

/// Moves an image by a 2×3 matrix from its pixels to the result's, as OpenCV's `warpAffine` does.
#[spg_macros::node]
#[allow(clippy::too_many_arguments, reason = "they are OpenCV's")]
pub fn warp_affine<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    matrix: [[f64; 3]; 2],
    /// The result's width and height, if they are not the image's.
    #[default(None)]
    size: Option<Size2D>,
    #[default(Interpolation::Linear)] filter: Interpolation,
    #[default(Border::Constant)] border: Border,
    /// The constant border's pixel: one number, or one for each channel.
    #[default(&[0.0])]
    value: &[f32],
    /// Whether the matrix leads from the result to the image instead.
    #[default(false)]
    inverse: bool,
) -> Result<I::Like> {
    warp_perspective(cx, image, [matrix[0], matrix[1], AFFINE_ROW], size, filter, border, value, inverse)
}

/// Moves an image by a 3×3 matrix from its pixels to the result's, as OpenCV's `warpPerspective` does.
#[spg_macros::node]
#[allow(clippy::too_many_arguments, reason = "they are OpenCV's")]
pub fn warp_perspective<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    matrix: [[f64; 3]; 3],
    /// The result's width and height, if they are not the image's.
    #[default(None)]
    size: Option<Size2D>,
    #[default(Interpolation::Linear)] filter: Interpolation,
    #[default(Border::Constant)] border: Border,
    /// The constant border's pixel: one number, or one for each channel.
    #[default(&[0.0])]
    value: &[f32],
    /// Whether the matrix leads from the result to the image instead.
    #[default(false)]
    inverse: bool,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let reading = Reading::new(filter, border, value, input.format)?;
    transform(cx, &input, matrix, inverse, size.unwrap_or(input.size), reading)?.finish(cx)
}

/// How a warp reads its input, as the kernels take it.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) filter: u32,
    pub(super) border: u32,
    pub(super) outside: float4,
}

impl Reading {
    pub(super) fn new(filter: Interpolation, border: Border, value: &[f32], format: Format) -> Result<Self> {
        if filter == Interpolation::Area {
            return Err(invalid("only resizing has the filter `area`", "choose `nearest`, `linear` or `cubic`"));
        }
        Ok(Self { filter: filter as u32, border: border as u32, outside: border::constant(value, format)? })
    }
}

fn remap_pixels<A: Api>(
    cx: &mut Frame<A>,
    input: &Pixels<A>,
    map: &Pixels<A>,
    map_y: Option<&Pixels<A>>,
    Reading { filter, border, outside }: Reading,
) -> Result<Pixels<A>> {
    let format = Format { sample: Sample::Float32, channels: if map_y.is_some() { 1 } else { 2 } };
    if let Some(bad) = [Some(map), map_y].into_iter().flatten().find(|map| map.format != format) {
        let message = format!("expected a map with {format}, but got one with {}", bad.format);
        return Err(invalid(message, "give x and y in float32, as one map of two channels or as two maps of one"));
    }
    if let Some(other) = map_y.filter(|map_y| map_y.size != map.size) {
        let [first, second] = [map.size, other.size].map(|size| format!("{}×{}", size.width, size.height));
        return Err(invalid(format!("`map` is {first}, but `map_y` is {second}"), "give both the result's size"));
    }
    let x = coordinates(map, 0);
    let y = map_y.map_or_else(|| coordinates(map, 1), |map_y| coordinates(map_y, 0));
    let mut output = input.blank(cx, map.size, input.format)?;
    let threads = output.runs();
    let kernel = with_images!(Remap { outside, x, y }, input, output);
    cx.launch_over(threads, kernel.with_filter_code(filter).with_border_code(border))?;
    Ok(output)
}

fn coordinates<A: Api>(map: &Pixels<A>, channel: u32) -> Map<'_, A> {
    let step = map.format.pixel_bytes() as u32;
    Map { bytes: map.bytes.buffer(), offset: channel * size_of::<f32>() as u32, step, pitch: map.pitch as u32 }
}

fn transform<A: Api>(
    cx: &mut Frame<A>,
    input: &Pixels<A>,
    matrix: Matrix,
    is_backwards: bool,
    size: Size2D,
    Reading { filter, border, outside }: Reading,
) -> Result<Pixels<A>> {
    check_finite("matrix", matrix.as_flattened())?;
    let backwards = matrix::homography(if is_backwards { matrix } else { matrix::inverse("`matrix`", matrix)? });
    let mut output = input.blank(cx, size, input.format)?;
    let threads = output.runs();
    let kernel =
        with_images!(Transform { outside, backwards }, input, output).with_is_affine(matrix::is_affine(matrix));
    cx.launch_over(threads, kernel.with_filter_code(filter).with_border_code(border))?;
    Ok(output)
}
