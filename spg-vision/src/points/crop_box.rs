//! Keeping the points in a box.

use spg::types::float3;
use spg::{Frame, Result};

use super::checks::check_box;
use super::cloud::{Cloud, Points};
use super::rows::Rows;
use crate::kernels::points::crop_box_slang::MarkBox;
use crate::parallel::Marked;

/// Keeps the points from `low` to `high`, both included, in their order, as PCL's `CropBox` does.
///
/// Points whose x, y or z is not finite are dropped. A bound may be infinite.
#[spg_macros::node]
pub fn crop_box<P: Points>(
    cx: &mut Frame<P::Api>,
    points: &P,
    low: float3,
    high: float3,
    /// Whether to keep the points outside the box instead, as when it holds the vehicle itself.
    #[default(false)]
    keep_outside: bool,
) -> Result<Cloud<P::Api>> {
    check_box(low, high)?;
    let rows = Rows::of(cx, points)?;
    let mut marked = Marked::new(cx, &rows.count)?;
    let tiles = marked.tiles();
    cx.launch_over(
        tiles,
        MarkBox { points: rows.field(), low, high, keeps_outside: keep_outside, marks: marked.field() },
    )?;

    let mut points = cx.buffer::<f32>([rows.capacity(), rows.fields])?;
    let count = marked.move_rows(cx, Some(&*rows.numbers.reinterpret()?), &mut *points.reinterpret_mut()?)?;
    Ok(Cloud { points, count })
}
