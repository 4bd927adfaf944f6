//! Making a cached result name the sources where they are now.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The old and new path of each file that has moved.
pub(super) struct Relocation(Vec<(String, String)>);

impl Relocation {
    pub(super) fn new(moves: &[(PathBuf, PathBuf)]) -> Self {
        let moved = moves.iter().filter(|(old, new)| old != new);
        Self(moved.map(|(old, new)| (old.display().to_string(), new.display().to_string())).collect())
    }

    fn path(&self, path: &str) -> Option<&str> {
        self.0.iter().find(|(old, _)| old == path).map(|(_, new)| new.as_str())
    }

    /// A compiler's message.
    pub(super) fn text(&self, text: &str) -> String {
        let mut result = String::new();
        let mut rest = text;
        let first_in = |rest: &str| self.0.iter().filter_map(|moved| Some((rest.find(&moved.0)?, moved))).min();
        while let Some((at, (old, new))) = first_in(rest) {
            result.extend([&rest[..at], new]);
            rest = &rest[at + old.len()..];
        }
        result + rest
    }

    pub(super) fn ptx(&self, ptx: String) -> String {
        if self.0.is_empty() {
            ptx
        } else {
            spg_ptx::rename_files(&ptx, |path| self.path(path).unwrap_or(path).to_owned())
        }
    }

    pub(super) fn spirv(&self, spirv: Vec<u8>) -> Option<Vec<u8>> {
        if self.0.is_empty() {
            return Some(spirv);
        }
        spg_spirv::rename_files(&spirv, |path| self.path(path).map(str::to_owned)).ok()
    }

    /// Every [`spg_abi::Location`] in `value`, at any depth.
    pub(super) fn locations<T: Serialize + DeserializeOwned>(&self, value: T) -> Option<T> {
        if self.0.is_empty() {
            return Some(value);
        }
        let mut json = serde_json::to_value(value).ok()?;
        self.visit(&mut json);
        serde_json::from_value(json).ok()
    }

    fn visit(&self, json: &mut Value) {
        if let Some(Value::String(file)) = json.get_mut("file")
            && let Some(new) = self.path(file)
        {
            *file = new.to_owned();
        }
        match json {
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.visit(member)),
            _ => {}
        }
    }
}
