//! What can go wrong.

use std::fmt;

use spg_abi::Location;

/// The result of a call into the simulator.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal, or a fault in a running kernel. It displays as its message and then its help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<&'static str>,
    location: Option<Location>,
    stage: Option<usize>,
}

/// Where in a kernel something happened.
pub(crate) enum Place {
    Source(Location),
    /// A line of PTX that has no line numbers.
    Ptx(u32),
    Start,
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
    /// Strict mode: two threads touched the same memory with nothing to order them, or one overtook a `cp.async`.
    Race,
    /// Strict mode: a read of what nothing wrote.
    UnwrittenRead,
    /// Strict mode: part of an output was reached by no thread.
    UnwrittenOutput,
    /// Strict mode: a write depends on a shuffle from a lane that took no part.
    AbsentLane,
    /// Strict mode: floats were stored into a surface of another format.
    Unconverted,
    /// [`Checks::nan`](crate::Checks::nan): a NaN that the kernel made was stored.
    Nan,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), help: None, location: None, stage: None }))
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Puts what it is about in front of the text.
    pub(crate) fn at(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// The same for a place, which it also keeps as its location.
    pub(crate) fn located(mut self, place: Place) -> Self {
        self = self.at(&place);
        if let Place::Source(location) = place {
            self.0.location = Some(location);
        }
        self
    }

    pub(crate) fn in_stage(mut self, stage: Option<usize>) -> Self {
        self.0.stage = stage;
        self
    }

    /// Adds a second finding, on a line of its own.
    pub(crate) fn followed_by(mut self, other: &Self) -> Self {
        self.0.message = format!("{}\n{}", self.0.message, other.message());
        self
    }

    pub(crate) fn with_help(mut self, help: &'static str) -> Self {
        self.0.help = Some(help);
        self
    }

    /// A refusal of what only a GPU can do.
    pub(crate) fn not_simulated(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("the simulator does not support {what}"))
            .with_help("run this kernel on a GPU")
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong and where, without the help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// How to mend it.
    pub fn help(&self) -> Option<&str> {
        self.0.help
    }

    /// The line of the kernel's source that it is about.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// Which of a fused kernel's stages it is about.
    pub fn stage(&self) -> Option<usize> {
        self.0.stage
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.help().map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source(location) => write!(f, "{location}"),
            Self::Ptx(line) => write!(f, "PTX line {line}"),
            Self::Start => f.write_str("its start"),
        }
    }
}
