//! Warnings of what rays do not see.

use std::collections::{HashMap, HashSet};

use crate::scene::attributes::Attributes;

/// A scan may have the same fault in thousands of prims.
const MOST_OF_A_KIND: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fault {
    /// A reference that could not be followed.
    Arc,
    /// A type that is not traced, or not in full.
    Type,
    /// Attributes that make no mesh, shape or set of points.
    Attributes,
    BrokenFaces,
    FacesWithoutArea,
    Prototypes,
    Transform,
}

/// The prims that have been named for each kind of fault.
#[derive(Default)]
pub(super) struct Findings(HashMap<Fault, HashSet<String>>);

impl Findings {
    /// Warns once for each prim, however the fault changes with time.
    pub(super) fn tell(&mut self, attributes: &Attributes, fault: Fault, prim: &str, text: impl FnOnce() -> String) {
        let named = self.0.entry(fault).or_default();
        if named.len() < MOST_OF_A_KIND && !named.contains(prim) {
            named.insert(prim.to_owned());
            let last = if named.len() == MOST_OF_A_KIND { " (no more prims are named for this)" } else { "" };
            attributes.warn(text() + last);
        }
    }
}
