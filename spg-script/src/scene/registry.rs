//! The `#[spg::node]` functions that a program offers to its scenes.

use std::collections::BTreeMap;

use spg_runtime::Result;
use spg_runtime::raw::{Described, RawNode, Signature};

use super::mistake::{listed, mistake};

/// Node functions by their `info:id`.
#[derive(Clone, Default)]
pub(super) struct Registry(BTreeMap<String, Function>);

#[derive(Clone, Copy)]
pub(super) struct Function {
    pub(super) signature: Signature,
    pub(super) instance: fn() -> Box<dyn RawNode>,
}

impl Registry {
    pub(super) fn add<N: Described>(&mut self, id: &str) {
        self.0.insert(id.to_owned(), Function { signature: N::signature(), instance: N::instance });
    }

    pub(super) fn find(&self, id: &str) -> Option<Function> {
        self.0.get(id).or_else(|| self.0.get(id.strip_prefix("spg:")?)).copied()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl Function {
    pub(super) fn input_index(&self, port: &str) -> Result<usize> {
        let names = self.signature.inputs.iter().copied();
        let unknown = format!("`{}` has no input `{port}`", self.signature.name);
        position(names.clone(), port).ok_or_else(|| mistake(unknown, format!("it takes {}", listed(names))))
    }

    /// A function that returns one resource does not name it, so the scene may call it anything.
    pub(super) fn output_index(&self, port: &str) -> Option<usize> {
        match self.signature.outputs {
            ["output"] => Some(0),
            names => position(names.iter().copied(), port),
        }
    }
}

/// Finds `scale_x` for `scaleX`.
fn position<'a>(mut names: impl Iterator<Item = &'a str> + Clone, port: &str) -> Option<usize> {
    let letters = |name: &str| name.replace('_', "").to_lowercase();
    names.clone().position(|name| name == port).or_else(|| names.position(|name| letters(name) == letters(port)))
}
