//! What compiling one file gives.

use std::path::PathBuf;
use std::sync::Arc;

use spg_abi::{Code, Constant, Interface, Language};

use crate::numeric::NumericConstant;

/// One compiled and reflected file.
#[derive(Clone, Debug, PartialEq)]
pub struct Compiled {
    /// Its language.
    pub language: Language,
    /// Its entry points in the order of the source. A Slang module for `import` has none.
    pub entries: Vec<Entry>,
    /// The names of the Slang entry points that cannot be used. Compiling one alone gives the reason as an error.
    pub left_out: Vec<String>,
    /// Its `__constant__` variables.
    pub constants: Vec<Constant>,
    /// Its numeric constants, which only a build reads.
    pub numbers: Vec<NumericConstant>,
    /// The absolute paths of the file itself and of the user's files that it includes or imports.
    pub dependencies: Vec<PathBuf>,
    /// The headers that it includes from the C++ compiler's own folders.
    pub system_headers: Vec<PathBuf>,
    /// The compiler's warnings, each with its file and line. Those about a kernel's body are in its interface.
    pub warnings: Vec<String>,
    /// What bindgen made of its structs, kept so that a cached build needs no libclang.
    pub bindings: String,
}

/// One entry point.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// How to launch it.
    pub interface: Interface,
    /// Its code, which the kernels of a CUDA file share.
    pub code: Arc<Code>,
}

impl Compiled {
    /// A file with nothing in it.
    pub fn new(language: Language) -> Self {
        Self {
            language,
            entries: Vec::new(),
            left_out: Vec::new(),
            constants: Vec::new(),
            numbers: Vec::new(),
            dependencies: Vec::new(),
            system_headers: Vec::new(),
            warnings: Vec::new(),
            bindings: String::new(),
        }
    }

    /// The entry point with this name or symbol or, if only one has it, this name without its namespaces.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        let exact = |entry: &&Entry| entry.interface.name == name || entry.interface.symbol == name;
        let nested = |entry: &&Entry| entry.interface.name.strip_suffix(name).is_some_and(|rest| rest.ends_with("::"));
        let any_exact = self.entries.iter().any(|entry| exact(&entry));
        let mut found = self.entries.iter().filter(|entry| if any_exact { exact(entry) } else { nested(entry) });
        found.next().filter(|_| found.next().is_none())
    }

    /// Each distinct piece of code, and for each entry point the index of its own.
    pub(crate) fn codes(&self) -> (Vec<&Arc<Code>>, Vec<usize>) {
        let mut codes: Vec<&Arc<Code>> = Vec::new();
        let mut indices = Vec::new();
        for entry in &self.entries {
            indices.push(codes.iter().position(|code| Arc::ptr_eq(code, &entry.code)).unwrap_or_else(|| {
                codes.push(&entry.code);
                codes.len() - 1
            }));
        }
        (codes, indices)
    }
}
