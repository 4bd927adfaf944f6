//! The rows of a geometry, as `spg-build/src/slang/rays/spg_rays_walk.slang` reads them.
//!
//! Prebuilt files hold that shader, so a later release may add to this layout, but not change it.
//!
//! | part | rows |
//! |---|---|
//! | the head | the link to the root, and padding |
//! | a node | its two boxes, each as the low corner with a link, and the high corner |
//! | a triangle | its corners; the first with its number, and the second with a link to the next of its leaf |
//! | an instance | what a ray needs to enter; the transforms to the object and to the world; its index and id |

use glam::{DAffine3, Vec3A};
use obvhs::aabb::Aabb;

pub(crate) type Row = [u32; 4];

/// Nodes start at multiples of their size, so that each is one read of the device's memory.
pub(crate) const NODE_ROWS: usize = 4;
pub(crate) const INSTANCE_ROWS: usize = 8;

/// The largest coordinate, at which products of two are still far from infinity.
pub(crate) const FARTHEST: f32 = 1e15;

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

pub(crate) fn point(point: Vec3A, last: u32) -> Row {
    [point.x.to_bits(), point.y.to_bits(), point.z.to_bits(), last]
}

/// A box of a node. It is widened by more than the rounding that its own size brings into a ray's tests.
pub(crate) fn child(link: Link, Aabb { min, max }: Aabb) -> [Row; 2] {
    let slack = min.abs().max(max.abs()).max_element() / (1 << 20) as f32;
    [point(min - slack, link.0), point(max + slack, 0)]
}

pub(crate) fn transform(transform: DAffine3) -> [Row; 3] {
    let columns = transform.to_cols_array_2d();
    [0, 1, 2].map(|row| columns.map(|column| (column[row] as f32).to_bits()))
}
