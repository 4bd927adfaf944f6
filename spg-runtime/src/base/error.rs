//! The one error type.

use std::convert::Infallible;
use std::fmt;
use std::num::TryFromIntError;
use std::sync::Arc;

use spg_abi::rules::Violation;
use spg_abi::{Interface, Location};

/// A result whose error is [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and how to mend it.
///
/// It prints as its [`message`](Self::message) and then its [`help`](Self::help). `Debug` prints the same text as
/// `Display`, so `main` can return it and `unwrap` reads well.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    location: Option<Location>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    node: Option<usize>,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The device that was asked for is absent or cannot be opened.
    Unavailable,
    /// An argument, a size or host data is wrong.
    Invalid,
    /// A limit of the device, the kernel or spg would be exceeded.
    Limit,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// The device cannot run this code or lacks a feature.
    Unsupported,
    /// A kernel faulted, now or earlier. The device cannot be used again, unless the guard caught the fault.
    DeviceLost,
    /// A kernel that was compiled at run time did not compile.
    Compile,
    /// A launch script or a scene is wrong.
    Script,
    /// A file could not be read or written.
    File,
    /// Anything else, such as an error of a node's own.
    Other,
}

impl Error {
    /// An error with this cause and text.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, message, help: None, location: None, source: None, node: None }))
    }

    /// An error of a node's own. It suits `map_err`.
    pub fn other(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    /// Its broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// How to mend it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The line of a kernel, script or scene that it is about.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// Sets how to mend it.
    #[must_use]
    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// Sets its location, unless it has one, which is the closer to the fault. The text does not change.
    #[must_use]
    pub fn at(mut self, location: Location) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    /// Keeps the error that caused it, for [`source`](std::error::Error::source). The text does not change.
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Puts what was being done in front of the text.
    #[must_use]
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.message = format!("{doing}: {}", self.0.message);
        self
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn limit(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn out_of_host_memory(bytes: usize) -> Self {
        Self::new(ErrorKind::OutOfMemory, format!("the host cannot spare {bytes} bytes"))
            .with_help("free some memory, or use smaller resources")
    }

    pub(crate) fn in_kernel(self, Interface { name, location, .. }: &Interface) -> Self {
        match self.location() {
            Some(_) => self.context(format!("kernel `{name}`")),
            None => self.context(format!("kernel `{name}` ({location})")).at(location.clone()),
        }
    }

    /// Notes which node recorded the failed work, so that its graph can name it.
    pub(crate) fn in_node(mut self, node: usize) -> Self {
        self.0.node = Some(node);
        self
    }

    pub(crate) fn node(&self) -> Option<usize> {
        self.0.node
    }
}

// Its source is only ever read.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        let joint = if self.message().contains('\n') { "\nhelp: " } else { "; " };
        self.help().map_or(Ok(()), |help| write!(f, "{joint}{help}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

#[doc(hidden)]
impl From<Violation> for Error {
    fn from(Violation { expected, found, fix, .. }: Violation) -> Self {
        Self::invalid(format!("expected {expected}, but got {found}")).with_help(fix)
    }
}

impl From<TryFromIntError> for Error {
    fn from(_: TryFromIntError) -> Self {
        Self::invalid("a size or count does not fit the kernel's integer type").with_help("widen the parameter")
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::File, &error).with_source(error)
    }
}
