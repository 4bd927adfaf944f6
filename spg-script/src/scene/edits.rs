//! The values that a host program has given to a scene's attributes.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use spg_abi::Numbers;
use spg_runtime::Result;

use super::mistake::mistake;
use super::usd::Datum;

/// The name under which a prim's whole transform is set.
pub(super) const LOCAL_MATRIX: &str = "local_matrix";

#[derive(Default)]
pub(super) struct Edits {
    /// Grows with each change, so that a frame without one takes no lock.
    version: AtomicU64,
    state: Mutex<State>,
}

/// By the path of the attribute.
#[derive(Default)]
struct State {
    values: HashMap<String, Datum>,
    /// The version that each was last set in.
    versions: HashMap<String, u64>,
    /// Those that were set by an untyped `Value`, as from the command line.
    typed: BTreeSet<String>,
    /// The nodes that were added to a graph without this input, since it had no value.
    unwired: HashMap<String, Vec<Weak<()>>>,
}

impl Edits {
    pub(super) fn version(&self) -> u64 {
        self.version.load(Ordering::Acquire)
    }

    pub(super) fn get(&self, prim: &str, name: &str) -> Option<Datum> {
        (self.version() > 0).then(|| self.first_of(&[format!("{prim}.{name}")]))?
    }

    /// The value of the first of these attributes that was given one.
    pub(super) fn first_of(&self, attributes: &[String]) -> Option<Datum> {
        let state = self.state();
        attributes.iter().find_map(|attribute| state.values.get(attribute)).cloned()
    }

    pub(super) fn set(&self, prim: &str, name: &str, datum: Datum) -> Result<()> {
        let attribute = format!("{prim}.{name}");
        let mut state = self.state();
        if state.unwired.get(&attribute).into_iter().flatten().any(|node| node.strong_count() > 0) {
            return Err(mistake(
                "it had no value when the scene was added to a graph, so its node runs without it",
                "give it a first value in the scene, or before `add_to`",
            ));
        }
        if name.starts_with("xformOp:") {
            state.values.remove(&format!("{prim}.{LOCAL_MATRIX}"));
        }
        state.values.insert(attribute.clone(), datum);
        state.versions.insert(attribute, self.version.fetch_add(1, Ordering::Release) + 1);
        Ok(())
    }

    /// The prim and the name of each attribute that was set after `version`.
    pub(super) fn since(&self, version: u64) -> Vec<(String, String)> {
        let state = self.state();
        let later = state.versions.iter().filter(|(_, set_in)| **set_in > version);
        later.filter_map(|(path, _)| path.rsplit_once('.')).map(|(prim, name)| (prim.into(), name.into())).collect()
    }

    pub(super) fn mark_typed(&self, attribute: &str) {
        self.state().typed.insert(attribute.into());
    }

    pub(super) fn typed_numbers(&self) -> Vec<(String, Numbers)> {
        let state = self.state();
        let numbers = |attribute: &String| match state.values.get(attribute)? {
            Datum::Numbers(numbers) => Some((attribute.clone(), numbers.clone())),
            _ => None,
        };
        state.typed.iter().filter_map(numbers).collect()
    }

    /// Refuses values for these attributes for as long as `node` lives, since they would not reach it.
    pub(super) fn leave_unwired(&self, attributes: &[String], node: &Arc<()>) {
        let mut state = self.state();
        for attribute in attributes {
            let nodes = state.unwired.entry(attribute.clone()).or_default();
            nodes.retain(|node| node.strong_count() > 0);
            nodes.push(Arc::downgrade(node));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
