//! A mesh's place in the world.

use glam::{BVec3, DAffine3, DMat4, DVec3, DVec4, Vec3A};
use obvhs::aabb::Aabb;
use spg_runtime::{Error, ErrorKind, Result};

use crate::mesh::Mesh;
use crate::rows::{self, FARTHEST, INSTANCE_ROWS, Row, SLACK};

/// A mesh at one place in the world. It is cheap to make, so make a new one wherever a mesh moves.
#[derive(Clone, Debug)]
#[must_use]
pub struct Instance {
    pub(crate) mesh: Mesh,
    to_world: DAffine3,
    id: Option<u32>,
    mask: u8,
    is_opaque: bool,
}

impl Instance {
    /// The mesh where its own coordinates put it.
    pub fn new(mesh: &Mesh) -> Self {
        Self { mesh: mesh.clone(), to_world: DAffine3::IDENTITY, id: None, mask: 0xff, is_opaque: true }
    }

    /// Places it by a matrix from the mesh's space to the world, row by row, with the translation in the last column.
    ///
    /// The matrix may scale, shear and mirror, but it must have an inverse.
    pub fn at(self, pose: [[f64; 4]; 4]) -> Result<Self> {
        let matrix = DMat4::from_cols_array_2d(&pose).transpose();
        let placed = Self { to_world: DAffine3::from_mat4(matrix), ..self };
        let is_near = |it: DAffine3| it.to_cols_array().iter().all(|entry| entry.abs() <= FARTHEST.into());
        let (fault, help) = if !matrix.is_finite() {
            ("is not finite", "look for a division by zero where it was made")
        } else if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-6) {
            ("does not end in the row [0, 0, 0, 1]", "transpose it, if the translation is in its last row")
        } else if !is_near(placed.to_world) || placed.bounds().is_some_and(|bounds| rows::farthest(bounds) > FARTHEST) {
            ("takes the mesh farther than 1e15", "use larger units")
        } else if placed.to_world.matrix3.determinant() == 0.0 || !is_near(placed.to_world.inverse()) {
            ("has no inverse", "give it no scale of 0; a mask of 0 hides an instance")
        } else {
            return Ok(placed);
        };
        Err(Error::new(ErrorKind::Invalid, format!("the transform {pose:?} {fault}")).with_help(help))
    }

    /// Sets its `InstanceID()`. Otherwise that is its place in the geometry's list, as `InstanceIndex()` is.
    pub fn id(self, id: u32) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Shows it only to the rays whose own mask shares a bit with this one. Otherwise it has all eight.
    pub fn mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// With `false`, the any-hit shader or the query's loop decides on each hit. Otherwise it is opaque.
    pub fn opaque(self, is_opaque: bool) -> Self {
        Self { is_opaque, ..self }
    }

    /// Its box in the world, unless no ray can hit it.
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        let Aabb { min, max } = Some(self.mesh.0.bounds).filter(|_| self.mask != 0 && !self.mesh.0.rows.is_empty())?;
        let corners = (0..8).map(|corner: u32| {
            let is_high = BVec3::from([1, 2, 4].map(|bit| corner & bit != 0));
            self.to_world.transform_point3(DVec3::select(is_high, max.as_dvec3(), min.as_dvec3())).as_vec3a()
        });
        // A ray is rounded on its way to the mesh's space, by as much as the origin of that is far.
        let slack = Vec3A::splat(self.to_world.translation.abs().max_element() as f32 * SLACK);
        Some(corners.fold(Aabb::empty(), |bounds, corner| bounds.union(&Aabb::new(corner - slack, corner + slack))))
    }

    /// Its rows, as the one at `index` of a geometry in which its mesh starts at `mesh_row`.
    pub(crate) fn rows(&self, index: usize, mesh_row: usize) -> [Row; INSTANCE_ROWS] {
        let entry = [mesh_row as u32, self.mesh.0.root.0, self.mask.into(), self.is_opaque.into()];
        let numbers = [index as u32, self.id.unwrap_or(index as u32), 0, 0];
        [rows::with_transform(entry, self.to_world.inverse()), rows::with_transform(numbers, self.to_world)]
    }
}
