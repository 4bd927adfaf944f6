//! Points from a depth camera.

use spg::{Buffer, Frame, Result, Size2D};

use super::checks::check_positive;
use crate::camera::pinhole;
use crate::image::{Image, Mono, Pixels, Sample};
use crate::kernels::points::depth_slang::{ROWS_A_THREAD, Unproject};
use crate::parallel::check_length;

/// Gives each pixel's point, shaped `[height, width, 3]`: `x = (u − cx) z / fx`, and y likewise.
///
/// A pixel whose depth is 0, negative or not finite gives NaNs, which `crop_box` and `voxel_downsample` drop.
#[spg_macros::node]
pub fn depth_to_points<I: Image<Pixel: Mono>>(
    cx: &mut Frame<I::Api>,
    /// Distances along the camera's axis, as 16-bit integers or as floats.
    depth: &I,
    camera_matrix: [[f64; 3]; 3],
    /// The z of a depth of 1. Unless it is given, integers are millimetres, and floats and the points are metres.
    #[default(None)]
    unit: Option<f32>,
) -> Result<Buffer<f32, I::Api>> {
    let (focal, centre) = pinhole(camera_matrix)?;
    let input = Pixels::of(cx, depth)?;
    let is_depth = input.format.channels == 1 && input.format.sample != Sample::Uint8;
    input.require(is_depth, "one channel of uint16 or floats", "give the depths, and not a picture of them")?;
    let unit = unit.unwrap_or(if input.format.sample.is_float() { 1.0 } else { 0.001 });
    check_positive("unit", unit)?;

    let Size2D { width, height } = input.size;
    check_length("points", height * width * 3)?;
    let mut points = cx.buffer([height, width, 3])?;
    let kernel = Unproject { depth: input.input(), unit, focal, centre, points: points.buffer_mut() };
    let threads = Size2D { width: 3 * width, height: height.div_ceil(ROWS_A_THREAD as usize) };
    cx.launch_over(threads, kernel.with_input_format(input.code()))?;
    Ok(points)
}
