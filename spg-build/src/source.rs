//! The kinds of file that hold kernels.

use std::path::Path;

use spg_abi::Language;

use crate::toolchain::Tool;

/// What a file holds, going by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`extension` says it all")]
pub enum SourceKind {
    Cuda,
    Ptx,
    Cubin,
    Fatbin,
    Slang,
    SlangModule,
    Spirv,
}

impl SourceKind {
    /// Every kind.
    pub const ALL: [Self; 7] =
        [Self::Cuda, Self::Ptx, Self::Cubin, Self::Fatbin, Self::Slang, Self::SlangModule, Self::Spirv];

    /// The kind that has the extension of `path`, in any case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL.into_iter().find(|kind| extension.eq_ignore_ascii_case(kind.extension()))
    }

    /// Its extension, in lower case.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Cuda => "cu",
            Self::Ptx => "ptx",
            Self::Cubin => "cubin",
            Self::Fatbin => "fatbin",
            Self::Slang => "slang",
            Self::SlangModule => "slang-module",
            Self::Spirv => "spv",
        }
    }

    /// The language of its kernels.
    pub const fn language(self) -> Language {
        match self {
            Self::Cuda | Self::Ptx | Self::Cubin | Self::Fatbin => Language::Cuda,
            Self::Slang | Self::SlangModule | Self::Spirv => Language::Slang,
        }
    }

    /// The compiler that it needs, if it is not compiled already.
    pub const fn tool(self) -> Option<Tool> {
        match self {
            Self::Cuda => Some(Tool::Nvcc),
            Self::Slang | Self::SlangModule => Some(Tool::Slangc),
            Self::Ptx | Self::Cubin | Self::Fatbin | Self::Spirv => None,
        }
    }
}
