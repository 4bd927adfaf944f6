//! The errors of a scene.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use spg_abi::Location;
use spg_runtime::{Error, ErrorKind};

/// What is wrong with a scene, and how to mend it.
pub(super) fn mistake(cause: impl Display, help: impl Display) -> Error {
    wrong(cause).with_help(help)
}

/// What is wrong with a scene, where that says how to mend it.
pub(super) fn wrong(cause: impl Display) -> Error {
    Error::new(ErrorKind::Script, format!("{cause:#}"))
}

/// Names the file that `error` is about, unless it has one. Line 0 stands for all of the file.
pub(super) fn in_file(error: Error, file: &Path, line: usize) -> Error {
    let location = Location { file: file.display().to_string(), line: line as u32 };
    if error.location().is_some() { error } else { error.context(&location).at(location) }
}

/// Names for a message, each once.
pub(super) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 50;
    let mut seen = BTreeSet::new();
    let quoted = names.into_iter().map(|name| format!("`{}`", name.as_ref()));
    let mut names: Vec<String> = quoted.filter(|name| seen.insert(name.clone())).take(MOST + 1).collect();
    if let Some(last) = names.get_mut(MOST) {
        *last = "...".into();
    }
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
