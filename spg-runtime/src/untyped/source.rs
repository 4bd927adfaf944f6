//! The PTX that rewritten kernels are made from.

use std::borrow::Cow;

use spg_abi::Code;

use super::backend::RunsPtx;
use super::program::Program;
use crate::base::{Error, ErrorKind, Result};

pub(crate) enum Source {
    /// The loaded code's PTX, newest first.
    Ptx(Vec<Cow<'static, str>>),
    Shader {
        /// Its translation as it was loaded.
        ptx: String,
        /// Makes the one that tells of its own failed checks.
        guarded: Box<dyn Fn() -> Result<String> + Send + Sync>,
    },
}

impl Source {
    pub(super) const NONE: Self = Self::Ptx(Vec::new());

    pub(super) fn of(code: &Code) -> Self {
        let Code::Cuda { ptx, newer_ptx, .. } = code else { return Self::NONE };
        Self::Ptx(newer_ptx.iter().rev().chain([ptx]).filter(|text| !text.is_empty()).cloned().collect())
    }
}

impl Program {
    /// The PTX that its code on this device was made from. Another version may do something else.
    pub(super) fn loaded_ptx(&self, backend: &dyn RunsPtx) -> Result<spg_ptx::Module> {
        let texts = match &self.module.source {
            Source::Ptx(texts) => texts,
            Source::Shader { ptx, .. } => return parse(ptx),
        };
        let architecture = backend.architecture(&self.object)?;
        let mut modules = texts.iter().map(|text| parse(text));
        let found = modules.find(|module| module.as_ref().map_or(true, |it| it.architecture() == architecture));
        found.unwrap_or_else(|| Err(unsupported("its code for this device comes without PTX")))
    }
}

pub(super) fn parse(text: &str) -> Result<spg_ptx::Module> {
    spg_ptx::parse(text).map_err(unsupported)
}

pub(super) fn unsupported(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, cause)
}
