//! The folder that generated files go to.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::paths;

/// Cargo's `OUT_DIR`.
pub(crate) struct OutDir(PathBuf);

impl OutDir {
    pub(crate) fn new(path: &Path) -> Self {
        Self(paths::absolute(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a file unless it already holds `bytes`.
    pub(crate) fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.0.join(relative);
        paths::write_if_changed(&path, bytes.as_ref()).map_err(|cause| Error::io("write", &path, cause))?;
        Ok(path)
    }
}
