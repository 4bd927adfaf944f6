//! What can be wrong with a module.

use spg_abi::Location;

/// A result whose error is [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with a module, worded to follow the name of its kernel or file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is damaged, or is no SPIR-V.
    #[error("its SPIR-V is malformed ({0})")]
    Malformed(String),
    /// The interface describes another shader.
    #[error("its SPIR-V does not match its interface: {0}")]
    Mismatch(String),
    /// It is valid, but cannot run, or not on what is bound. With the cause comes the way out.
    #[error("{0}")]
    Unsupported(String, &'static str),
    /// The same, for one line of its source.
    #[error("{0}: {1}")]
    UnsupportedAt(Location, String, &'static str),
    /// It has more of something than can run.
    #[error("{0}")]
    OverLimit(String),
}

impl Error {
    /// How to mend it.
    pub fn help(&self) -> &'static str {
        match self {
            Self::Malformed(_) | Self::Mismatch(_) => "compile the shader again",
            Self::Unsupported(_, help) | Self::UnsupportedAt(_, _, help) => help,
            Self::OverLimit(_) => "use fewer",
        }
    }

    /// The line at fault, if there is one.
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::UnsupportedAt(location, ..) => Some(location),
            _ => None,
        }
    }
}

pub(crate) fn malformed(what: impl ToString) -> Error {
    Error::Malformed(what.to_string())
}
