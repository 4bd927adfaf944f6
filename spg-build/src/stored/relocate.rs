//! Making a stored result name the sources where they are now, or as on no machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use spg_abi::Code;

use super::inputs::{Input, Roots};
use crate::compiled::{Compiled, Entry};
use crate::paths;

pub(crate) struct Relocation {
    /// The new path of each file that was read.
    dependencies: Vec<PathBuf>,
    /// The old and new path of each that has moved.
    moved: Vec<(String, String)>,
    /// Whether other files, which are the compiler's, lose their folders.
    hides_others: bool,
}

/// A file's name alone. A header's stays in a toolkit's folder, which tells that it is not the user's.
pub(crate) fn without_folders(path: &str) -> String {
    let path = Path::new(path);
    let folder = if path.iter().any(|part| part == "include") { "/usr/local/cuda/include/" } else { "" };
    format!("{folder}{}", path.file_name().unwrap_or_default().display())
}

impl Relocation {
    /// From where the inputs were to where they are.
    pub(crate) fn to(roots: &Roots, inputs: &[Input]) -> Self {
        Self::new(inputs.iter().filter_map(|input| input.moved(roots)).collect(), false)
    }

    /// From where they are to names that are the same on every machine, which they then have.
    pub(crate) fn away(inputs: &mut [Input]) -> Self {
        Self::new(inputs.iter_mut().filter_map(Input::move_away).collect(), true)
    }

    fn new(moves: Vec<(PathBuf, PathBuf)>, hides_others: bool) -> Self {
        let moved = moves.iter().filter(|(old, new)| old != new);
        let moved = moved.map(|(old, new)| (old.display().to_string(), new.display().to_string())).collect();
        Self { dependencies: moves.into_iter().map(|(_, new)| new).collect(), moved, hides_others }
    }

    /// `None` if its code is damaged.
    pub(crate) fn apply(self, compiled: Compiled) -> Option<Compiled> {
        if self.moved.is_empty() {
            return Some(Compiled { dependencies: self.dependencies, ..compiled });
        }
        let (codes, indices) = compiled.codes();
        let codes = codes.into_iter().map(|code| self.code(code).map(Arc::new)).collect::<Option<Vec<_>>>()?;
        let entry = |(entry, code): (&Entry, usize)| {
            Some(Entry { interface: self.locations(&entry.interface)?, code: codes[code].clone() })
        };
        Some(Compiled {
            entries: compiled.entries.iter().zip(indices).map(entry).collect::<Option<_>>()?,
            constants: self.locations(&compiled.constants)?,
            numbers: self.locations(&compiled.numbers)?,
            warnings: compiled.warnings.iter().map(|warning| self.text(warning)).collect(),
            dependencies: self.dependencies,
            ..compiled
        })
    }

    fn source(&self, path: &str) -> Option<String> {
        self.moved.iter().find(|(old, _)| old == path).map(|(_, new)| new.clone())
    }

    fn path(&self, path: &str) -> String {
        if !self.hides_others || !Path::new(path).is_absolute() {
            return self.source(path).unwrap_or_else(|| path.to_owned());
        }
        // The preprocessor's name for a header may have a `..` in it.
        self.source(&paths::absolute(path.as_ref()).to_string_lossy()).unwrap_or_else(|| without_folders(path))
    }

    /// A compiler's message.
    fn text(&self, text: &str) -> String {
        let mut result = String::new();
        let mut rest = text;
        let first_in = |rest: &str| self.moved.iter().filter_map(|moved| Some((rest.find(&moved.0)?, moved))).min();
        while let Some((at, (old, new))) = first_in(rest) {
            result.extend([&rest[..at], new]);
            rest = &rest[at + old.len()..];
        }
        result + rest
    }

    fn code(&self, code: &Code) -> Option<Code> {
        let rename = |ptx: &str| spg_ptx::rename_files(ptx, |path| self.path(path)).into();
        Some(match code {
            Code::Cuda { binary, architectures, ptx, newer_ptx } => Code::Cuda {
                binary: binary.clone(),
                architectures: architectures.clone(),
                ptx: rename(ptx),
                newer_ptx: newer_ptx.iter().map(|ptx| rename(ptx)).collect(),
            },
            Code::Spirv(words) => Code::Spirv(spg_spirv::rename_files(words, |path| self.source(path)).ok()?.into()),
        })
    }

    /// Every [`spg_abi::Location`] in `value`, at any depth.
    fn locations<T: Serialize + DeserializeOwned>(&self, value: &T) -> Option<T> {
        let mut json = serde_json::to_value(value).ok()?;
        self.visit(&mut json);
        serde_json::from_value(json).ok()
    }

    fn visit(&self, json: &mut Value) {
        if let Some(Value::String(file)) = json.get_mut("file") {
            *file = self.path(file);
        }
        match json {
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.visit(member)),
            _ => {}
        }
    }
}
