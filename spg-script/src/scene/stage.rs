//! The scene as a script reads it through `rtx`.

use std::sync::Arc;

use spg_abi::{Dtype, Numbers, Scalar, Value};
use spg_runtime::Result;

use super::attributes::Attributes;
use super::transform::{self, Matrix};
use super::usd::{Datum, Prim};
use crate::stage::{Attribute, DEFAULT_METERS_PER_UNIT, Stage};

pub(super) struct SceneStage {
    pub(super) attributes: Attributes,
    /// The product that the node sits under.
    pub(super) product: Option<String>,
    /// The frame of the scene that is the graph's first.
    pub(super) first_frame: u64,
}

impl SceneStage {
    fn time_of(&self, frame: u64) -> f64 {
        self.attributes.document.clock.time_of(self.first_frame + frame)
    }

    /// As in NVIDIA's runtime, products and their RenderVars have no place in the scene.
    fn placed(&self, path: &str) -> Result<Option<Arc<Prim>>> {
        let prim = self.attributes.prim(path)?;
        Ok(prim.filter(|prim| !matches!(&*prim.type_name, "RenderProduct" | "RenderVar")))
    }
}

impl Stage for SceneStage {
    fn product(&self) -> Option<&str> {
        self.product.as_deref()
    }

    fn meters_per_unit(&self) -> f64 {
        self.attributes.document.meters_per_unit.unwrap_or(DEFAULT_METERS_PER_UNIT)
    }

    fn typed_numbers(&self) -> Vec<(String, Numbers)> {
        self.attributes.edits.typed_numbers()
    }

    fn attribute_names(&self, prim: &str) -> Result<Option<Vec<String>>> {
        Ok(self.attributes.prim(prim)?.map(|prim| prim.properties.keys().cloned().collect()))
    }

    fn attribute(&self, prim: &str, name: &str, frame: u64) -> Result<Option<Attribute>> {
        let timeline = match self.attributes.prim(prim)? {
            Some(shader) if shader.type_name == "Shader" => self.attributes.connected(&shader, name)?,
            Some(prim) => self.attributes.own(&prim, name)?,
            None => None,
        };
        Ok(timeline.and_then(|timeline| timeline.at(self.time_of(frame))).map(for_script))
    }

    fn local_matrix(&self, prim: &str, frame: u64) -> Result<Option<Matrix>> {
        self.placed(prim)?.map(|prim| transform::local(&self.attributes, &prim, self.time_of(frame))).transpose()
    }

    fn world_matrix(&self, prim: &str, frame: u64) -> Result<Option<Matrix>> {
        self.placed(prim)?.map(|prim| transform::world(&self.attributes, &prim, self.time_of(frame))).transpose()
    }
}

fn for_script(datum: Datum) -> Attribute {
    match datum {
        // As in NVIDIA's runtime, a `bool[]` reads as 0 and 1.
        Datum::Numbers(flags) if flags.is_array() && flags.dtype().scalar() == Scalar::Bool => {
            let bytes = Numbers::from_bytes(Dtype::of(Scalar::Uchar), true, flags.bytes().clone());
            Attribute::Value(Value::Numbers(bytes.unwrap_or(flags)))
        }
        Datum::Numbers(numbers) => Attribute::Value(Value::Numbers(numbers)),
        Datum::Token(token) => Attribute::Value(Value::Token(token)),
        Datum::Asset(asset) => Attribute::Value(Value::Token(asset.name.into())),
        Datum::Texts(texts) => Attribute::Texts(texts),
    }
}
