//! What a script can read of its scene.

use spg_abi::{Numbers, Value};
use spg_runtime::Result;

/// As in USD.
pub(crate) const DEFAULT_METERS_PER_UNIT: f64 = 0.01;

/// The scene behind `rtx.product` and `rtx.stage`. Paths are absolute.
pub trait Stage: Send + Sync {
    /// The path of the RenderProduct that the node sits under.
    fn product(&self) -> Option<&str>;

    /// The length of the stage's unit.
    fn meters_per_unit(&self) -> f64 {
        DEFAULT_METERS_PER_UNIT
    }

    /// The attributes whose numbers somebody typed, which a script must not wrap.
    fn typed_numbers(&self) -> Vec<(String, Numbers)> {
        Vec::new()
    }

    /// The names of a prim's attributes and relationships, or `None` if there is no such prim.
    fn attribute_names(&self, prim: &str) -> Result<Option<Vec<String>>>;

    /// An attribute's value in this frame, or a relationship's targets.
    fn attribute(&self, prim: &str, name: &str, frame: u64) -> Result<Option<Attribute>>;

    /// A prim's transform relative to its parent, row by row, with the translation in the last row.
    fn local_matrix(&self, prim: &str, frame: u64) -> Result<Option<[f64; 16]>>;

    /// A prim's transform in the world, in the same form.
    fn world_matrix(&self, prim: &str, frame: u64) -> Result<Option<[f64; 16]>>;
}

/// What a prim holds under one name.
#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    /// Anything that could be a value input.
    Value(Value),
    /// An array of tokens or assets, or a relationship's targets.
    Texts(Vec<String>),
}
