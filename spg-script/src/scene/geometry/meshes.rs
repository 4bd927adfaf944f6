//! Builds each different mesh once, however many prims have it.

use std::collections::HashMap;
use std::sync::Arc;

use spg_rays::Mesh;
use spg_runtime::{Error, ErrorKind, Result};

use super::findings::Fault;
use super::polygons::Polygons;
use super::readings::Readings;
use super::shapes::UnitShape;
use crate::scene::limits::MAX_TRIANGLES;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Recipe {
    Polygons(Readings),
    Shape(UnitShape),
}

pub(super) struct Built {
    pub(super) mesh: Mesh,
    /// What to say of each prim that has it.
    pub(super) faults: Vec<(Fault, String)>,
    triangles: usize,
}

pub(super) struct Meshes {
    built: HashMap<Recipe, Arc<Built>>,
    /// Of all those.
    triangles: usize,
    /// For an id whose prim has no mesh.
    pub(super) empty: Mesh,
}

impl Default for Meshes {
    fn default() -> Self {
        Self { built: HashMap::new(), triangles: 0, empty: Mesh::new(&[], &[]).expect("a mesh may be empty") }
    }
}

impl Meshes {
    pub(super) fn get(&mut self, recipe: Recipe) -> Result<Arc<Built>> {
        if let Some(built) = self.built.get(&recipe) {
            return Ok(built.clone());
        }
        let polygons = match &recipe {
            Recipe::Polygons(readings) => Polygons::of(readings)?,
            Recipe::Shape(shape) => shape.polygons(),
        };
        let triangles = polygons.triangle_count();
        self.make_room(triangles)?;
        let (mesh, faults) = polygons.into_mesh()?;
        self.triangles += triangles;
        Ok(self.built.entry(recipe).or_insert(Arc::new(Built { mesh, faults, triangles })).clone())
    }

    pub(super) fn forget_unused(&mut self) {
        self.built.retain(|_, built| Arc::strong_count(built) > 1);
        self.triangles = self.built.values().map(|built| built.triangles).sum();
    }

    fn make_room(&mut self, triangles: usize) -> Result<()> {
        if self.triangles + triangles > MAX_TRIANGLES {
            self.forget_unused();
        }
        if self.triangles + triangles > MAX_TRIANGLES {
            let message = format!("with it the stage's meshes are over the limit of {MAX_TRIANGLES} triangles");
            return Err(Error::new(ErrorKind::Limit, message).with_help("simplify them, or hide some"));
        }
        Ok(())
    }
}
