//! A chart of a lidar sweep's ranges.

use super::checks::invalid;
use super::launches::NodeApi;
use crate::prelude::*;
use crate::{Api, Result};

/// As many as the kernels have shared memory for.
const MAX_BINS: usize = 1024;

/// One sweep of a lidar. Scripts and scenes know its fields as `Coordinates`, `Counts` and `maxPoints`.
#[derive(Debug, spg::Composite)]
pub struct Lidar<A: Api> {
    /// The points, shaped `[3, capacity]`: every x, then every y, then every z.
    pub coordinates: Buffer<f32, A>,
    /// Its first element is the number of valid points, which come first.
    pub counts: Buffer<i32, A>,
    /// The capacity of `coordinates`.
    #[param]
    pub max_points: i32,
}

#[cfg(feature = "vision")]
impl<A: Api> crate::vision::Points for Lidar<A> {
    type Api = A;
}

/// Draws a bar chart of the ranges of a sweep's points, in 1 to 1024 `bins` from zero to `max_range`.
///
/// The buffers are laid out as in [`Lidar`]. The tallest bar fills the chart. Points at `max_range` or beyond, and
/// those that are not numbers, are left out.
#[spg::node]
pub fn histogram<A: NodeApi>(
    cx: &mut Frame<A>,
    coordinates: &Buffer<f32, A>,
    counts: &Buffer<i32, A>,
    #[default(64)] bins: usize,
    #[default(100.0)] max_range: f32,
    #[default(Size2D { width: 512, height: 256 })] size: Size2D,
) -> Result<Texture2D<uchar4, A>> {
    let shape = coordinates.shape();
    if !matches!(shape.lengths(), [3, _]) && !matches!(shape.lengths(), [length] if length % 3 == 0) {
        return Err(invalid(format!(
            "`coordinates` is shaped {:?}; shape it [3, capacity], with every x, then every y, then every z",
            shape.lengths()
        )));
    }
    if counts.is_empty() {
        return Err(invalid("`counts` is empty; put the number of valid points in its first element"));
    }
    if !(1..=MAX_BINS).contains(&bins) {
        return Err(invalid(format!("`bins` is {bins}; give a number from 1 to {MAX_BINS}")));
    }
    if !(max_range.is_finite() && max_range > 0.0) {
        return Err(invalid(format!("`max_range` is {max_range}; give a finite distance over 0")));
    }
    let mut chart = cx.image(size)?;
    A::histogram(cx, bins.try_into()?, max_range, coordinates, counts, &mut chart)?;
    Ok(chart)
}

/// [`histogram()`] of a [`Lidar`] that comes through one port.
#[spg::node]
pub fn lidar_histogram<A: NodeApi>(
    cx: &mut Frame<A>,
    sweep: &Lidar<A>,
    #[default(64)] bins: usize,
    #[default(100.0)] max_range: f32,
    #[default(Size2D { width: 512, height: 256 })] size: Size2D,
) -> Result<Texture2D<uchar4, A>> {
    histogram(cx, &sweep.coordinates, &sweep.counts, bins, max_range, size)
}
