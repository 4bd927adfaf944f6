//! The values of a scene's attributes, as nodes and scripts read them.

use std::sync::Arc;

use spg_runtime::Result;

use super::edits::Edits;
use super::limits::MAX_NESTING;
use super::usd::{Document, Prim, Timeline};
use crate::log::{Level, Log};

#[derive(Clone)]
pub(super) struct Attributes {
    pub(super) document: Arc<Document>,
    pub(super) edits: Arc<Edits>,
    pub(super) log: Log,
}

impl Attributes {
    /// The prim at `path`, with a warning of what could not be composed into it.
    pub(super) fn prim(&self, path: &str) -> Result<Option<Arc<Prim>>> {
        self.document.arcs_broken_above(path)?.for_each(|arc| self.warn(arc.to_string()));
        self.document.prim(path)
    }

    /// The value that the host gave an attribute, or its own, or its schema's.
    pub(super) fn own(&self, prim: &Prim, name: &str) -> Result<Option<Timeline>> {
        if let Some(datum) = self.edits.get(&prim.path, name) {
            return Ok(Some(Timeline::constant(datum)));
        }
        prim.ignored.iter().for_each(|finding| self.warn(format!("{}: {finding}", prim.path)));
        let Some(property) = prim.properties.get(name) else { return Ok(None) };
        property.ignored.iter().for_each(|finding| self.warn(format!("{}.{name}: {finding}", prim.path)));
        Ok(property.authored.clone()?.or_else(|| property.fallback.clone()))
    }

    /// The value of the last attribute that has one, along the connections from this one. One that the host gave wins.
    pub(super) fn connected(&self, prim: &Arc<Prim>, name: &str) -> Result<Option<Timeline>> {
        let mut found = None;
        let mut next = Some((prim.clone(), name.to_owned()));
        for _ in 0..MAX_NESTING {
            let Some((prim, name)) = next.take() else { break };
            found = self.own(&prim, &name)?.or(found);
            let target = prim.properties.get(&name).and_then(|property| property.connections.first());
            let target = target.filter(|_| self.edits.get(&prim.path, &name).is_none());
            if let Some((path, name)) = target.and_then(|target| target.rsplit_once('.')) {
                next = self.prim(path)?.map(|source| (source, name.to_owned()));
            }
        }
        Ok(found)
    }

    /// Gives each warning once.
    pub(super) fn warn(&self, finding: String) {
        self.log.say_once(Level::Warning, finding.clone(), || finding);
    }
}
