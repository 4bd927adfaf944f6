//! The `#[spg::node]` functions that a program offers to its scenes.

use std::collections::BTreeMap;

use spg_abi::ApiKind;
use spg_runtime::Result;
use spg_runtime::by_name::NodeFunction;
use spg_runtime::raw::{Signature, Takes, is_same_name};

use super::mistake::{listed, mistake};

/// Node functions by their `info:id`.
#[derive(Clone, Default)]
pub(super) struct Registry(BTreeMap<String, Function>);

/// One function, for one API or for each.
#[derive(Clone)]
pub(super) struct Function {
    forms: Vec<NodeFunction>,
    /// Whether a number that would wrap or lose its fraction is an error. A program's own nodes convert as scripts do.
    pub(super) is_exact: bool,
}

impl Registry {
    pub(super) fn add(&mut self, id: &str, function: NodeFunction) {
        self.0.insert(id.to_owned(), Function { forms: vec![function], is_exact: false });
    }

    /// Gives `fn warp_affine` the id `PREFIX/WarpAffine`. Functions of one name are that node on different APIs.
    pub(super) fn add_library(&mut self, prefix: &str, functions: Vec<NodeFunction>) {
        for function in functions {
            let id = format!("{prefix}/{}", heck::AsUpperCamelCase(function.name()));
            self.0.entry(id).or_insert(Function { forms: Vec::new(), is_exact: true }).forms.push(function);
        }
    }

    pub(super) fn find(&self, id: &str) -> Option<Function> {
        self.0.get(id).or_else(|| self.0.get(id.strip_prefix("spg:")?)).cloned()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl Function {
    pub(super) fn signature(&self) -> &Signature {
        &self.forms[0].signature
    }

    /// Its API, unless it has a choice.
    pub(super) fn only_api(&self) -> Option<ApiKind> {
        (self.forms.len() == 1).then(|| self.forms[0].api())
    }

    /// Its form for `api`, or else the one that it has.
    pub(super) fn on(&self, api: ApiKind) -> NodeFunction {
        *self.forms.iter().find(|function| function.api() == api).unwrap_or(&self.forms[0])
    }

    /// Refuses a port that it lacks, and two spellings of one, since only one of those could count.
    pub(super) fn check_ports<'a>(&self, ports: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut taken = BTreeMap::new();
        for port in ports {
            if let Some(other) = taken.insert(self.input_place(port)?, port) {
                return Err(mistake(format!("`{other}` and `{port}` are the same input"), "keep one spelling"));
            }
        }
        Ok(())
    }

    /// The index of the input that a port feeds, and the port's place in it: a list `clouds` has `clouds0` and so on.
    pub(super) fn input_place(&self, port: &str) -> Result<(usize, u64)> {
        let Signature { name, inputs, .. } = *self.signature();
        if let Some(index) = position(inputs, port) {
            return Ok((index, 0));
        }
        let list = port.trim_end_matches(|letter: char| letter.is_ascii_digit());
        if let (Some(index), Ok(place)) = (position(inputs, list), port[list.len()..].parse())
            && matches!((self.forms[0].manual)()?.inputs[index], (_, Takes::List(_)))
        {
            return Ok((index, place));
        }
        Err(mistake(format!("`{name}` has no input `{port}`"), format!("it takes {}", listed(inputs))))
    }

    /// A function that returns one resource does not name it, so the scene may call it anything.
    pub(super) fn output_index(&self, port: &str) -> Option<usize> {
        match self.signature().outputs {
            ["output"] => Some(0),
            names => position(names, port),
        }
    }
}

/// Finds `scale_x` for `scaleX`.
fn position(names: &[&str], port: &str) -> Option<usize> {
    let exact = names.iter().position(|name| *name == port);
    exact.or_else(|| names.iter().position(|name| is_same_name(name, port)))
}
