//! Errors that give the cause and the way out, but do not name a file yet.

use std::fmt::Display;

use spg_runtime::{Error, ErrorKind};

pub(super) fn refusal(cause: impl Display, help: impl Display) -> Error {
    invalid(cause).with_help(help)
}

pub(super) fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}
