//! spg's errors as Python's exceptions.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::prelude::*;
use spg::{Error, ErrorKind, Location};

pyo3::import_exception!(spg._errors, ArgumentError);

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) enum Failure {
    Spg(Error),
    /// Raised by Python code, and passed on as it is.
    Python(Box<PyErr>),
}

/// A wrong argument, with its fix.
pub(crate) fn refusal(message: impl Display, help: impl Display) -> Failure {
    Error::new(ErrorKind::Invalid, message).with_help(help).into()
}

/// The refusal of a Python object.
pub(crate) fn expected(what: impl Display, given: &Bound<'_, PyAny>) -> Failure {
    let shown = given.repr().map(|text| text.to_string()).unwrap_or_default();
    Error::new(ErrorKind::Invalid, format!("expected {what}, but got {shown:.80}")).into()
}

/// Turns a panic into an error, which `except Exception` catches as it would not PyO3's own.
#[inline]
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::other(format!("spg has a bug: {}", text.unwrap_or("a panic"))).with_help("please report it").into())
    })
}

impl Failure {
    /// Says what it is about, if it is spg's own, from Rust or from Python.
    #[cold]
    pub(crate) fn about(self, py: Python<'_>, subject: impl Display, location: Option<&Location>) -> Self {
        let error = match self {
            Self::Spg(error) => error,
            Self::Python(raised) if raised.is_instance_of::<ArgumentError>(py) => {
                let text = |name: &str| raised.value(py).getattr(name).and_then(|it| it.extract::<String>()).ok();
                let error = Error::new(ErrorKind::Invalid, text("message").unwrap_or_default());
                text("help").into_iter().fold(error, Error::with_help)
            }
            other => return other,
        };
        location.cloned().into_iter().fold(error.context(subject), Error::at).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Spg(error)
    }
}

impl From<spg_abi::rules::Violation> for Failure {
    fn from(violation: spg_abi::rules::Violation) -> Self {
        Self::Spg(violation.into())
    }
}

impl From<PyErr> for Failure {
    fn from(raised: PyErr) -> Self {
        Self::Python(Box::new(raised))
    }
}

impl From<Failure> for PyErr {
    #[cold]
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(raised) => *raised,
            Failure::Spg(error) => Python::attach(|py| exception(py, &error).map_or_else(|it| it, Self::from_value)),
        }
    }
}

fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let (class, kind) = match error.kind() {
        ErrorKind::Invalid => ("ArgumentError", "invalid"),
        ErrorKind::Unavailable => ("Error", "unavailable"),
        ErrorKind::Limit => ("Error", "limit"),
        ErrorKind::OutOfMemory => ("Error", "out_of_memory"),
        ErrorKind::Unsupported => ("Error", "unsupported"),
        ErrorKind::DeviceLost => ("Error", "fault"),
        ErrorKind::Compile => ("Error", "compile"),
        ErrorKind::Script => ("Error", "script"),
        ErrorKind::File => ("Error", "file"),
        _ => ("Error", "other"),
    };
    let (file, line) = error.location().map(|location| (location.file.to_string(), location.line)).unzip();
    py.import("spg._errors")?.getattr(class)?.call1((error.message(), error.help(), kind, file, line))
}
