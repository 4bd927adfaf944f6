//! Where the files that a layer names are.

use std::path::{Path, PathBuf};

/// Where the file that `layer` calls `name` is.
pub(super) fn anchor(name: &str, layer: &Path) -> PathBuf {
    if name.is_empty() || name.contains("://") {
        return name.into();
    }
    let folder = layer.parent().unwrap_or(layer);
    let as_written = folder.join(name);
    let path = if as_written.exists() { as_written } else { folder.join(name.replace('\\', "/")) };
    path.components().collect()
}

/// One spelling for each file. Windows' canonical paths are not used, since compilers refuse them.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let canonical = if cfg!(windows) { None } else { path.canonicalize().ok() };
    canonical.or_else(|| std::path::absolute(path).ok()).unwrap_or_else(|| path.to_owned())
}
