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

    /// Writes a file unless it already holds `bytes`, so that its time stamp makes nothing rebuild.
    pub(crate) fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
        let (path, bytes) = (self.0.join(relative), bytes.as_ref());
        if !std::fs::read(&path).is_ok_and(|old| old == bytes) {
            paths::write_atomically(&path, bytes).map_err(|cause| Error::io("write", &path, cause))?;
        }
        Ok(path)
    }
}
