//! The built-in nodes, which are kernels and launch scripts like any other.

use std::path::{Path, PathBuf};

use spg_abi::Language;
use spg_runtime::Result;

use super::links::Feed;
use super::mistake::{listed, mistake};

const PREFIX: &str = "spg:rtx.spg.stdlib/";

pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    resources: &'static [&'static str],
    /// The names of its value attributes, each with its USD type.
    pub(super) values: &'static [(&'static str, &'static str)],
    pub(super) output: &'static str,
}

const BUILT_INS: &[BuiltIn] = &[
    BuiltIn { name: "Add", resources: &["A", "B"], values: &[], output: "Result" },
    BuiltIn { name: "Multiply", resources: &["A", "B"], values: &[], output: "Result" },
    BuiltIn {
        name: "Scale",
        resources: &["Input"],
        values: &[("inputs:scaleX", "float"), ("inputs:scaleY", "float")],
        output: "Output",
    },
    BuiltIn { name: "Swizzle", resources: &["Input"], values: &[("inputs:swizzle", "token")], output: "Output" },
];

pub(super) fn find(id: &str) -> Option<&'static BuiltIn> {
    BUILT_INS.iter().find(|built_in| id.strip_prefix(PREFIX) == Some(built_in.name))
}

pub(super) fn ids() -> impl Iterator<Item = String> {
    BUILT_INS.iter().map(|built_in| format!("{PREFIX}{}", built_in.name))
}

impl BuiltIn {
    /// The names of its inputs.
    pub(super) fn ports(&self) -> impl Iterator<Item = &'static str> {
        self.resources.iter().copied().chain(self.values.iter().map(|(name, _)| name.trim_start_matches("inputs:")))
    }

    pub(super) fn check(&self, inputs: &[(String, Feed)]) -> Result<()> {
        let is_connected =
            |port: &str| inputs.iter().any(|(name, feed)| name == port && matches!(feed, Feed::Resource(_)));
        let Some(port) = self.resources.iter().find(|port| !is_connected(port)) else { return Ok(()) };
        let ports = listed(self.ports());
        Err(mistake(format!("nothing is connected to `inputs:{port}`"), format!("{} takes {ports}", self.name)))
    }

    /// Its kernel, among the sources in `folder`.
    pub(super) fn kernel(&self, folder: &Path, language: Language) -> PathBuf {
        let extension = match language {
            Language::Cuda => "cu",
            Language::Slang => "slang",
        };
        folder.join(self.name.to_lowercase()).with_extension(extension)
    }
}

/// Puts the sources where a compiler can read them. The cache knows them by content, wherever they lie.
pub(super) fn unpack(sources: &[(&str, &str)], folder: &Path) -> Result<()> {
    let mut absent = sources.iter().filter(|(name, _)| !folder.join(name).exists());
    Ok(absent.try_for_each(|(name, text)| std::fs::write(folder.join(name), text))?)
}
