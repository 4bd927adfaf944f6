//! The scene as a script reads it through `rtx`.

use std::sync::Arc;

use super::transform::{self, IDENTITY, Matrix};
use super::usd::{Datum, Document, Prim};
use super::values::{Assets, value_of};
use crate::stage::{Attribute, Stage};

pub(super) struct SceneStage {
    pub(super) document: Arc<Document>,
    pub(super) assets: Arc<Assets>,
    /// The product that the node sits under.
    pub(super) product: Option<String>,
    /// The frame of the scene that is the graph's first.
    pub(super) first_frame: u64,
}

impl SceneStage {
    fn prim(&self, path: &str) -> Option<Arc<Prim>> {
        self.document.prim(path).ok()?
    }

    fn time_of(&self, frame: u64) -> f64 {
        self.document.clock.time_of(self.first_frame + frame)
    }
}

impl Stage for SceneStage {
    fn product(&self) -> Option<&str> {
        self.product.as_deref()
    }

    fn attribute_names(&self, prim: &str) -> Option<Vec<String>> {
        Some(self.prim(prim)?.properties.keys().cloned().collect())
    }

    fn attribute(&self, prim: &str, name: &str, frame: u64) -> Option<Attribute> {
        let prim = self.prim(prim)?;
        let timeline = &prim.properties.get(name)?.timeline;
        Some(match timeline.at(self.time_of(frame))? {
            Datum::Texts(texts) => Attribute::Texts(texts),
            datum if timeline.varies() => Attribute::Value(value_of(datum)),
            datum => Attribute::Value(self.assets.value(datum)),
        })
    }

    fn local_matrix(&self, prim: &str, frame: u64) -> Option<Matrix> {
        Some(transform::local(&*self.prim(prim)?, self.time_of(frame)))
    }

    fn world_matrix(&self, prim: &str, frame: u64) -> Option<Matrix> {
        let (mut matrix, mut prim) = (IDENTITY, self.prim(prim)?);
        loop {
            matrix = transform::then(matrix, transform::local(&prim, self.time_of(frame)));
            match prim.path.rsplit_once('/').filter(|(parent, _)| !parent.is_empty()) {
                Some((parent, _)) if !transform::stands_alone(&prim) => prim = self.prim(parent)?,
                _ => return Some(matrix),
            }
        }
    }
}
