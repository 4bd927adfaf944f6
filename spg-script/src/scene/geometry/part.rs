//! What one prim adds to the geometry at one time.

use std::sync::Arc;

use glam::DMat4;
use spg_runtime::{ErrorKind, Result};

use super::findings::{Fault, Findings};
use super::instancer::Points;
use super::meshes::{Built, Meshes, Recipe};
use super::readings::{Kind, Readings};
use super::shapes;
use crate::scene::attributes::Attributes;
use crate::scene::transform;
use crate::scene::usd::{Datum, Entry};

#[derive(Default)]
pub(super) struct Part {
    pub(super) own: Own,
    pub(super) contents: Contents,
    /// What the contents were made of.
    readings: Option<Readings>,
}

/// What a prim passes on to all below it.
#[derive(Default, PartialEq)]
pub(super) struct Own {
    pub(super) to_parent: DMat4,
    pub(super) stands_alone: bool,
    pub(super) is_invisible: bool,
}

#[derive(Default)]
pub(super) enum Contents {
    #[default]
    None,
    /// With the transform from the mesh's space to the prim's.
    Mesh(Arc<Built>, Box<DMat4>),
    Points(Points),
}

impl Part {
    /// Tells whether it has changed. Only a limit is an error: a prim with any other fault is left out.
    pub(super) fn update(
        &mut self,
        entry: &Entry,
        attributes: &Attributes,
        time: f64,
        meshes: &mut Meshes,
        findings: &mut Findings,
    ) -> Result<bool> {
        let path = &entry.prim.path;
        let mut tell = |fault, text: &str| findings.tell(attributes, fault, path, || format!("{path}: {text}"));
        match self.try_update(entry, attributes, time, meshes, &mut tell) {
            Err(error) if error.kind() != ErrorKind::Limit => {
                tell(Fault::Attributes, &format!("it is not traced, since {}", error.message()));
                self.contents = Contents::None;
                Ok(true)
            }
            Err(error) => {
                self.readings = None;
                Err(error.context(path))
            }
            has_changed => has_changed,
        }
    }

    fn try_update(
        &mut self,
        entry: &Entry,
        attributes: &Attributes,
        time: f64,
        meshes: &mut Meshes,
        tell: &mut dyn FnMut(Fault, &str),
    ) -> Result<bool> {
        let prim = &entry.prim;
        let before = std::mem::replace(&mut self.own, Own { is_invisible: true, ..Own::default() });
        let readings_before = self.readings.take();
        let visibility = attributes.own(prim, "visibility")?.filter(|_| prim.is_imageable());
        self.own = Own {
            to_parent: DMat4::from_cols_array(&transform::local(attributes, prim, time)?),
            stands_alone: transform::stands_alone(prim),
            is_invisible: visibility.and_then(|it| it.at(time)).is_some_and(|it| is_invisible(&it)),
        };
        let Some(kind) = Kind::of(prim) else { return Ok(self.own != before) };
        let readings = self.readings.insert(Readings::of(attributes, prim, kind, time)?);
        if readings_before.as_ref() == Some(readings) {
            return Ok(self.own != before);
        }
        self.contents = Contents::None;
        let (recipe, to_prim) = match kind {
            Kind::Instancer => {
                self.contents = Contents::Points(Points::new(entry, readings, tell)?);
                return Ok(true);
            }
            Kind::Mesh => (Recipe::Polygons(readings.clone()), DMat4::IDENTITY),
            Kind::Shape => shapes::fit(&prim.type_name, readings).map(|(unit, fit)| (Recipe::Shape(unit), fit))?,
        };
        let built = meshes.get(recipe)?;
        built.faults.iter().for_each(|(fault, text)| tell(*fault, text));
        self.contents = Contents::Mesh(built, to_prim.into());
        Ok(true)
    }
}

pub(super) fn is_invisible(visibility: &Datum) -> bool {
    matches!(visibility, Datum::Token(token) if &**token == "invisible")
}
