//! The two compilers, and which versions of them are wanted.

use std::path::{Path, PathBuf};

use super::version::Version;

/// A compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// NVIDIA's CUDA compiler.
    Nvcc,
    /// The Slang compiler.
    Slangc,
}

impl Tool {
    /// The name of its program.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Nvcc => "nvcc",
            Self::Slangc => "slangc",
        }
    }

    /// The environment variable that overrides the search for it.
    pub(super) const fn variable(self) -> &'static str {
        match self {
            Self::Nvcc => "SPG_NVCC",
            Self::Slangc => "SPG_SLANGC",
        }
    }

    /// The version that `spg setup` installs.
    const fn pinned_version(self) -> Version {
        match self {
            Self::Nvcc => Version([13, 0, 88]),
            Self::Slangc => Version([2026, 14, 1]),
        }
    }

    /// The oldest version that is used.
    pub(crate) const fn oldest_version(self) -> Version {
        match self {
            Self::Nvcc => Version([12, 0, 0]),
            Self::Slangc => Version([2025, 1, 0]),
        }
    }

    /// The oldest version that compiles spg's own kernels. An older one is used only if there is no other.
    pub(crate) const fn recommended_version(self) -> Version {
        match self {
            Self::Nvcc => self.oldest_version(),
            Self::Slangc => Version([2025, 11, 0]),
        }
    }

    /// The folder of `cache_dir` that `spg setup` installs it into. The program is in its `bin`.
    pub fn pinned_dir(self, cache_dir: &Path) -> PathBuf {
        let product = match self {
            Self::Nvcc => "cuda",
            Self::Slangc => "slang",
        };
        cache_dir.join("compilers").join(format!("{product}-{}", self.pinned_version()))
    }
}
