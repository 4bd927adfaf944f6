//! One point for each voxel.

use spg::types::float3;
use spg::{Api, Buffer, Extent, Frame, Result};

use super::checks::check_positive;
use super::cloud::{Cloud, Points};
use super::rows::Rows;
use crate::kernels::points::voxels_slang::{Average, CHUNK, FindBounds, Grid, MakeKeys, MarkEnds, SettleTies, TILE};
use crate::parallel::{Marked, Sorter};

/// Enough to fill a GPU. Each ends with atomics on the same six words.
const MOST_BOUNDING_GROUPS: usize = 512;

/// Gives the mean of all fields of the points in each voxel, as PCL's `VoxelGrid` does.
///
/// A point's voxel is `floor(position * (1 / leaf))`, in floats. The results are sorted by voxel, with x fastest and z
/// slowest. Points whose x, y or z is not finite are dropped. Unlike in PCL, the grid may have any number of voxels.
#[spg_macros::node]
pub fn voxel_downsample<P: Points>(
    cx: &mut Frame<P::Api>,
    points: &P,
    /// A voxel's sides. In Python and scenes, one number stands for all three.
    leaf: float3,
) -> Result<Cloud<P::Api>> {
    let sides = <[f32; 3]>::from(leaf);
    sides.iter().try_for_each(|&side| check_positive("leaf", side))?;
    let rows = Rows::of(cx, points)?;
    centroids(cx, &rows, sides.map(f32::recip).into())
}

fn centroids<A: Api>(cx: &mut Frame<A>, rows: &Rows<A>, inverse_leaf: float3) -> Result<Cloud<A>> {
    let (capacity, fields) = (rows.capacity(), rows.fields);
    let bounds = find_bounds(cx, rows, inverse_leaf)?;
    let grid = || Grid { points: rows.field(), inverse_leaf, bounds: bounds.buffer() };

    let (mut unsorted_keys, mut indices) = (cx.buffer(capacity)?, cx.buffer(capacity)?);
    cx.launch_over(capacity, MakeKeys { grid: grid(), keys: unsorted_keys.buffer_mut(), order: indices.buffer_mut() })?;
    let (mut keys, mut order) = (cx.buffer(capacity)?, cx.buffer(capacity)?);
    Sorter::of_unsigned(&rows.count).sort(cx, [&unsorted_keys, &indices], [&mut keys, &mut order])?;
    let kernel = SettleTies { grid: grid(), keys: keys.buffer(), tied_order: order.buffer_mut() };
    cx.launch_over(Extent::blocks(rows.count.tiles(TILE)), kernel)?;

    let mut chunk_sums = cx.buffer::<f32>([capacity / CHUNK as usize, fields])?;
    let mut ends = Marked::new(cx, &rows.count)?;
    let tiles = ends.tiles();
    let kernel = MarkEnds {
        grid: grid(),
        keys: keys.buffer(),
        order: order.buffer(),
        marks: ends.field(),
        chunk_sums: chunk_sums.buffer_mut(),
    };
    cx.launch_over(tiles, kernel)?;
    let mut lasts = indices;
    let count = ends.move_rows(cx, None, &mut lasts)?;

    let mut points = cx.buffer([capacity, fields])?;
    let kernel = Average {
        points: rows.field(),
        order: order.buffer(),
        chunk_sums: chunk_sums.buffer(),
        lasts: lasts.buffer(),
        voxel_count: count.buffer(),
        centroids: points.buffer_mut(),
    };
    cx.launch_over(capacity * fields, kernel)?;
    Ok(Cloud { points, count })
}

fn find_bounds<A: Api>(cx: &mut Frame<A>, rows: &Rows<A>, inverse_leaf: float3) -> Result<Buffer<u32, A>> {
    let groups = rows.count.tiles(TILE).min(MOST_BOUNDING_GROUPS);
    let mut bounds = cx.buffer(6)?;
    let kernel = FindBounds { groups: groups as u32, points: rows.field(), inverse_leaf, bounds: bounds.buffer_mut() };
    cx.launch_over(Extent::blocks(groups), kernel)?;
    Ok(bounds)
}
