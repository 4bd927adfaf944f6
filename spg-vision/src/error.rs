//! The error for a bad input or parameter.

use std::fmt::Display;

use spg::{Error, ErrorKind};

/// `message` says what is wrong, and `help` what to do about it.
pub(crate) fn invalid(message: impl Display, help: impl Display) -> Error {
    Error::new(ErrorKind::Invalid, message).with_help(help)
}
