//! Triangles with their hierarchy.

use std::fmt;
use std::sync::Arc;

use glam::Vec3A;
use obvhs::aabb::Aabb;
use spg_runtime::{Error, ErrorKind, Result};

use crate::hierarchy::Leaves;
use crate::rows::{self, FARTHEST, Kind, Link, Row};

const MAX_TRIANGLES: usize = 1 << 25;

/// Triangles in a space of their own, sorted into a hierarchy once. Clones share them.
#[derive(Clone)]
pub struct Mesh(pub(crate) Arc<Built>);

pub(crate) struct Built {
    pub(crate) rows: Vec<Row>,
    pub(crate) root: Link,
    pub(crate) bounds: Aabb,
    triangles: usize,
    without_area: usize,
}

impl Mesh {
    /// Each triangle is three indices into `points`, counterclockwise as seen from its front.
    ///
    /// A triangle's place in the list is its `PrimitiveIndex()`. It is an error if one has an index past the points,
    /// or a corner that is not finite.
    pub fn new(points: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self> {
        if triangles.len() > MAX_TRIANGLES {
            let message = format!("{} triangles are over a mesh's limit of {MAX_TRIANGLES}", triangles.len());
            return Err(Error::new(ErrorKind::Limit, message).with_help("simplify it, or use instances of its parts"));
        }
        let corners = |number: usize| triangles[number].map(|index| Vec3A::from(points[index as usize]));
        let (mut kept, mut boxes, mut without_area) = (Vec::new(), Vec::new(), 0);
        for (number, triangle) in triangles.iter().enumerate() {
            triangle.iter().try_for_each(|&index| check_corner(points, number, index))?;
            let [a, b, c] = corners(number);
            without_area +=
                usize::from((b.as_dvec3() - a.as_dvec3()).cross(c.as_dvec3() - a.as_dvec3()) == glam::DVec3::ZERO);
            // Three corners in a line may close the crack where one edge meets two.
            if a != b && b != c && c != a {
                kept.push(number);
                boxes.push(Aabb::new(a.min(b).min(c), a.max(b).max(c)));
            }
        }
        let triangle_rows = |index: usize, next: Link| {
            let [a, b, c] = corners(kept[index]);
            [[rows::point(a, kept[index] as u32), rows::point(b, next.0), rows::point(c, 0), [0; 4]]]
        };
        let mut rows = Vec::new();
        let leaves = Leaves { kind: Kind::Triangle, boxes: &boxes, most_in_a_leaf: 4, rows: &triangle_rows };
        let (root, bounds) = leaves.append_to(&mut rows);
        rows.shrink_to_fit();
        Ok(Self(Arc::new(Built { rows, root, bounds, triangles: triangles.len(), without_area })))
    }

    /// How many of its triangles have no area. Rays pass those by, and the others keep their numbers.
    pub fn degenerate_triangles(&self) -> usize {
        self.0.without_area
    }
}

fn check_corner(points: &[[f32; 3]], triangle: usize, index: u32) -> Result<()> {
    let (message, help) = match points.get(index as usize) {
        Some(point) if point.iter().all(|coordinate| coordinate.abs() <= FARTHEST) => return Ok(()),
        Some(point) => (
            format!("point {index}, a corner of triangle {triangle}, is at {point:?}"),
            format!("give finite coordinates of at most {FARTHEST:e}, or leave the triangle out"),
        ),
        None => (
            format!("triangle {triangle} has the index {index}, but there are {} points", points.len()),
            "count the points from 0".to_owned(),
        ),
    };
    Err(Error::new(ErrorKind::Invalid, message).with_help(help))
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh").field("triangles", &self.0.triangles).finish_non_exhaustive()
    }
}
