//! The built-in nodes, which are kernels and launch scripts like any other.

use std::path::PathBuf;

use spg_abi::ApiKind;
use tempfile::TempDir;

use super::links::Feed;
use super::{Outcome, listed};

const PREFIX: &str = "spg:rtx.spg.stdlib/";

/// The names and texts of the built-ins' kernels, headers and scripts.
pub type Sources = &'static [(&'static str, &'static str)];

pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    resources: &'static [&'static str],
    /// Each with its USD type.
    pub(super) values: &'static [(&'static str, &'static str)],
    pub(super) output: &'static str,
}

const BUILT_INS: &[BuiltIn] = &[
    BuiltIn { name: "Add", resources: &["A", "B"], values: &[], output: "Result" },
    BuiltIn { name: "Multiply", resources: &["A", "B"], values: &[], output: "Result" },
    BuiltIn {
        name: "Scale",
        resources: &["Input"],
        values: &[("scaleX", "float"), ("scaleY", "float")],
        output: "Output",
    },
    BuiltIn { name: "Swizzle", resources: &["Input"], values: &[("swizzle", "token")], output: "Output" },
];

pub(super) fn find(id: &str) -> Option<&'static BuiltIn> {
    BUILT_INS.iter().find(|built_in| id.strip_prefix(PREFIX) == Some(built_in.name))
}

pub(super) fn ids() -> impl Iterator<Item = String> {
    BUILT_INS.iter().map(|built_in| format!("{PREFIX}{}", built_in.name))
}

impl BuiltIn {
    pub(super) fn check(&self, inputs: &[(String, Feed)]) -> Outcome<()> {
        let is_connected =
            |port: &str| inputs.iter().any(|(name, feed)| name == port && matches!(feed, Feed::Resource(_)));
        match self.resources.iter().find(|port| !is_connected(port)) {
            Some(port) => Err(format!(
                "nothing is connected to `inputs:{port}`; {} takes {}",
                self.name,
                listed(self.resources.iter().chain(self.values.iter().map(|(name, _)| name)))
            )),
            None => Ok(()),
        }
    }
}

/// The sources on disk, where a compiler can read them. The cache knows them by content, wherever they lie.
pub(super) struct Unpacked(TempDir);

impl Unpacked {
    pub(super) fn new(sources: Sources) -> Outcome<Self> {
        let write = || {
            let folder = TempDir::with_prefix("spg-stdlib-")?;
            for (name, text) in sources {
                let path = folder.path().join(name);
                path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                std::fs::write(path, text)?;
            }
            Ok(Self(folder))
        };
        write().map_err(|cause: std::io::Error| {
            format!("cannot write the built-in kernels into {}: {cause}", std::env::temp_dir().display())
        })
    }

    pub(super) fn kernel(&self, built_in: &BuiltIn, api: ApiKind) -> PathBuf {
        let extension = match api {
            ApiKind::Cuda => "cu",
            ApiKind::Vulkan => "slang",
        };
        self.0.path().join(built_in.name.to_lowercase()).with_extension(extension)
    }
}
