//! Ctrl-C and SIGTERM leave no temporary file, no part of a frame and no running compiler.

mod litter;
#[cfg(target_os = "linux")]
mod signals;

pub(crate) use self::litter::{postponed, temporary};
#[cfg(target_os = "linux")]
pub(crate) use self::signals::{end, prepare, resume};

#[cfg(not(target_os = "linux"))]
pub(crate) fn resume() {}

#[cfg(not(target_os = "linux"))]
pub(crate) fn prepare() -> Option<tempfile::TempDir> {
    None
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn end(pass: &mut std::process::Child) {
    let _ = pass.kill().and_then(|()| pass.wait());
}
