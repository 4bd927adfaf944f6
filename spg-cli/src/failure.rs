//! The ways in which a command fails, and their exit codes.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure {
    message: String,
    help: Vec<String>,
    pub(crate) exit_code: u8,
}

impl Failure {
    /// A check or a run failed.
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), help: Vec::new(), exit_code: 1 }
    }

    /// The command line is wrong, whatever the files hold.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self { exit_code: 2, ..Self::new(message) }
    }

    /// "cannot VERB PATH: cause", for `map_err`.
    pub(crate) fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::new(format!("cannot {verb} {}: {cause}", path.display()))
    }

    #[must_use]
    pub(crate) fn help(mut self, advice: impl Display) -> Self {
        self.help.push(advice.to_string());
        self
    }

    /// Puts what was being done in front of the message.
    #[must_use]
    pub(crate) fn context(self, doing: impl Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message.trim_end())?;
        self.help.iter().try_for_each(|advice| write!(f, "\nhelp: {}", advice.trim_end()))
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        match <dyn std::error::Error>::downcast_ref::<spg::Error>(&error) {
            Some(error) => error.help().into_iter().fold(Self::new(error.message()), Self::help),
            None => Self::new(error),
        }
    }
}
