//! Composed prims as plain data.

use std::collections::BTreeMap;

use spg_runtime::Result;

use super::schemas;
use super::timeline::Timeline;
use super::value::Datum;

#[derive(Debug, Default)]
pub(in crate::scene) struct Prim {
    pub(in crate::scene) path: String,
    pub(in crate::scene) type_name: String,
    /// Whether its type has a transform. One that USD itself does not define, such as a sensor, is taken to.
    pub(in crate::scene) is_xformable: bool,
    /// Those that are authored, and those that its schemas give a value.
    pub(in crate::scene) properties: BTreeMap<String, Property>,
    /// A warning of what the layers say in vain.
    pub(in crate::scene) ignored: Option<String>,
}

/// An attribute, or a relationship, whose value is then its targets.
#[derive(Clone, Debug)]
pub(in crate::scene) struct Property {
    pub(in crate::scene) type_name: String,
    pub(in crate::scene) connections: Vec<String>,
    /// What the layers say. Failing to read that matters only to what asks for it.
    pub(in crate::scene) authored: Result<Option<Timeline>>,
    /// What its schema says.
    pub(in crate::scene) fallback: Option<Timeline>,
    /// Warnings of what the layers say in vain.
    pub(in crate::scene) ignored: Vec<String>,
}

impl Property {
    pub(super) fn new(type_name: &str, authored: Result<Option<Timeline>>) -> Self {
        let type_name = type_name.to_owned();
        Self { type_name, connections: Vec::new(), authored, fallback: None, ignored: Vec::new() }
    }
}

impl Prim {
    pub(in crate::scene) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The paths of the prims above it, nearest first.
    pub(in crate::scene) fn ancestors(&self) -> impl Iterator<Item = &str> {
        self.path.rmatch_indices('/').map(|(end, _)| &self.path[..end]).filter(|path| !path.is_empty())
    }

    /// Whether it has a visibility and a purpose. As with a transform, a type that USD does not define is taken to.
    pub(in crate::scene) fn is_imageable(&self) -> bool {
        schemas::is_a(&self.type_name, "Imageable").unwrap_or(true)
    }

    /// Whether any of its properties changes with time.
    pub(in crate::scene) fn varies(&self) -> bool {
        self.properties.values().any(|property| matches!(&property.authored, Ok(Some(it)) if it.varies()))
    }

    /// The authored value of a property that is not meant to vary.
    pub(in crate::scene) fn uniform(&self, name: &str) -> Option<&Datum> {
        self.properties.get(name)?.authored.as_ref().ok()?.as_ref()?.samples().next()
    }

    /// A token or string, unless it is empty.
    pub(in crate::scene) fn text(&self, name: &str) -> Option<&str> {
        match self.uniform(name)? {
            Datum::Token(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// A list of tokens, or a relationship's targets.
    pub(in crate::scene) fn texts(&self, name: &str) -> &[String] {
        match self.uniform(name) {
            Some(Datum::Texts(texts)) => texts,
            _ => &[],
        }
    }
}
