//! What goes wrong in one lane.

use crate::{Error, ErrorKind};

/// An error in one lane, not yet given its place.
pub(super) struct Fault {
    pub(super) lane: usize,
    pub(super) error: Error,
}

pub(super) type Outcome<T = ()> = Result<T, Fault>;

#[cold]
pub(super) fn fault(lane: usize, kind: ErrorKind, message: String) -> Fault {
    Fault { lane, error: Error::new(kind, message) }
}

impl Fault {
    pub(super) fn with_help(self, help: &'static str) -> Self {
        Self { error: self.error.with_help(help), ..self }
    }
}

/// `1 byte` or `4 bytes`.
pub(super) fn bytes(count: usize) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
