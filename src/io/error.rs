//! Errors that give the cause and the way out. Only `about_file` names the file.

use std::fmt::Display;
#[cfg(any(feature = "image", feature = "npy", feature = "calibration"))]
use std::path::Path;

use spg_runtime::{Error, ErrorKind};

pub(super) fn refusal(cause: impl Display, help: impl Display) -> Error {
    invalid(cause).with_help(help)
}

pub(super) fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

/// Names the file that an error is about, for `map_err`.
#[cfg(any(feature = "image", feature = "npy", feature = "calibration"))]
pub(super) fn about_file(verb: &str, path: &Path) -> impl FnOnce(Error) -> Error {
    move |cause| {
        let kind = if cause.kind() == ErrorKind::OutOfMemory { cause.kind() } else { ErrorKind::File };
        let error = Error::new(kind, format!("cannot {verb} {}: {}", path.display(), cause.message()));
        cause.help().into_iter().fold(error, Error::with_help).with_source(cause)
    }
}
