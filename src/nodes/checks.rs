//! Refusing inputs.

use crate::{Error, ErrorKind, Result, Size2D};

pub(super) fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

/// The size that two named inputs must share.
pub(super) fn common_size((first, size): (&str, Size2D), (second, other): (&str, Size2D)) -> Result<Size2D> {
    if size == other {
        return Ok(size);
    }
    Err(invalid(format!(
        "`{first}` is {}×{} but `{second}` is {}×{}; give them the same size, with `scale` if need be",
        size.width, size.height, other.width, other.height
    )))
}
