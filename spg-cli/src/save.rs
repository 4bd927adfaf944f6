//! Saving the command's own small files.

use std::path::Path;

use spg::io::Draft;

use crate::failure::{Failure, Result};
use crate::interrupt;

/// Whether it is a pipe or a device, which cannot be replaced by another file.
pub(crate) fn is_stream(path: &Path) -> bool {
    // Such a name leads to a plain file if a shell has redirected it.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
    is_descriptor || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// Makes a file appear whole or not at all.
pub(crate) fn text(path: &Path, text: &str) -> Result {
    if is_stream(path) {
        return std::fs::write(path, text).map_err(Failure::io("save", path));
    }
    let draft = interrupt::temporary(|| Draft::create_raw(path), Draft::path)?;
    std::fs::write(draft.path(), text).map_err(Failure::io("save", path))?;
    Ok(draft.publish()?)
}
