//! The files and folders that an interruption must remove.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// An interruption waits while this is held.
pub(super) fn lock() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes a file or a folder that removes itself when dropped, and has an interruption remove it too.
pub(crate) fn temporary<T, E>(make: impl FnOnce() -> Result<T, E>, path: fn(&T) -> &Path) -> Result<T, E> {
    let mut paths = lock();
    paths.retain(|path| path.exists());
    make().inspect(|made| paths.push(path(made).into()))
}

/// Does brief `work` that an interruption must not cut in two.
pub(crate) fn postponed<T>(work: impl FnOnce() -> T) -> T {
    let _paths = lock();
    work()
}
