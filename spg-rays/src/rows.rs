//! The rows of a geometry, as `spg-build/src/slang/rays/spg_rays_walk.slang` reads them.
//!
//! A row is all that one step of a ray needs, so that each step is one read of the device's memory. Prebuilt files
//! hold that shader, so a later release may add to this layout, but not change it.
//!
//! | row | its four quarters |
//! |---|---|
//! | the first | the link to the root |
//! | a node | for each of two boxes: its middle with a link, and how far it reaches from there |
//! | a triangle | its corners; the first with its number, and the second with a link to the next of its leaf |
//! | an instance | its mesh's first row and root, its mask and its opacity; the transform to the mesh's space |
//! | the row after that | its index and id; the transform to the world |

use glam::{DAffine3, Vec3A};
use obvhs::aabb::Aabb;

pub(crate) type Quarter = [u32; 4];
pub(crate) type Row = [Quarter; 4];

pub(crate) const INSTANCE_ROWS: usize = 2;

/// The largest coordinate, at which products of two are still far from infinity.
pub(crate) const FARTHEST: f32 = 1e15;

/// How much wider a box is made, for each unit of the coordinates that round on a ray's way to it.
pub(crate) const SLACK: f32 = 1.0 / (1 << 19) as f32;

/// What starts at a row.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Node = 1,
    Triangle = 2,
    Instance = 3,
}

/// A row and its kind. In a mesh, rows count from the mesh's first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link(pub(crate) u32);

impl Link {
    pub(crate) const END: Self = Self(0);

    pub(crate) fn to(kind: Kind, row: usize) -> Self {
        Self((row as u32) << 2 | kind as u32)
    }
}

pub(crate) fn point(point: Vec3A, last: u32) -> Quarter {
    [point.x.to_bits(), point.y.to_bits(), point.z.to_bits(), last]
}

/// The largest coordinate within a box.
pub(crate) fn farthest(bounds: Aabb) -> f32 {
    bounds.min.abs().max(bounds.max.abs()).max_element()
}

pub(crate) fn node(children: [(Link, Aabb); 2]) -> Row {
    let [[a, b], [c, d]] = children.map(|(link, bounds)| {
        [point(bounds.center(), link.0), point(bounds.diagonal() / 2.0 + SLACK * farthest(bounds), 0)]
    });
    [a, b, c, d]
}

pub(crate) fn with_transform(first: Quarter, transform: DAffine3) -> Row {
    let columns = transform.to_cols_array_2d();
    let [x, y, z] = [0, 1, 2].map(|row| columns.map(|column| (column[row] as f32).to_bits()));
    [first, x, y, z]
}
