//! The error for a bad input or parameter.

use std::fmt::Display;

use spg::{Error, ErrorKind};

/// `message` says what is wrong, and `help` what to do about it.
pub(crate) fn invalid(message: impl Display, help: impl Display) -> Error {
    Error::new(ErrorKind::Invalid, message).with_help(help)
}

/// Refuses a parameter that holds NaN or an infinity. Kernels get floats, so a larger number counts as infinite.
pub(crate) fn check_finite(name: &str, numbers: &[impl Copy + Into<f64>]) -> spg::Result<()> {
    match numbers.iter().map(|&number| number.into() as f32).find(|number| !number.is_finite()) {
        Some(number) => Err(invalid(format!("`{name}` holds {number}"), "give finite numbers")),
        None => Ok(()),
    }
}
