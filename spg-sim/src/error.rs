//! What can go wrong.

/// The result of a call into the simulator.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal, or a fault in a running kernel. It displays as a complete message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not valid PTX.
    InvalidPtx,
    /// The kernel uses something that is not simulated.
    Unsupported,
    /// The caller named something that does not exist, or broke a limit of the device.
    InvalidArgument,
    /// The host has too little memory.
    OutOfMemory,
    /// An access fell outside its buffer, variable or surface.
    OutOfBounds,
    /// An address or a surface's x was no multiple of the size of the access.
    Misaligned,
    /// The kernel wrote through an input, or to constant memory.
    ReadOnly,
    /// A handle or function pointer was not what the instruction needs.
    InvalidHandle,
    /// Threads wait at a barrier that the others can never reach.
    Barrier,
    /// An `assert` failed, or the kernel trapped.
    Assertion,
    /// A thread's calls nested too deep.
    StackOverflow,
    /// A block ran past [`Checks::step_limit`](crate::Checks::step_limit).
    StepLimit,
    /// Strict mode: two threads touched the same shared memory with nothing to order them.
    Race,
    /// Strict mode: a read of what nothing wrote.
    UnwrittenRead,
    /// Strict mode: part of an output was reached by no thread.
    UnwrittenOutput,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Box<str>>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn argument(message: impl Into<Box<str>>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// The same error, said to have happened at `place`.
    pub(crate) fn at(self, place: impl std::fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {self}"))
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}
