//! The ways in which a command fails, and their exit codes.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use crate::report;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure {
    message: String,
    exit_code: u8,
}

impl Failure {
    /// A check or a run failed.
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), exit_code: 1 }
    }

    /// The command line is wrong, whatever the files hold.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self { message: message.to_string(), exit_code: 2 }
    }

    /// "cannot VERB PATH: cause", for `map_err`.
    pub(crate) fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::new(format!("cannot {verb} {}: {cause}", path.display()))
    }

    #[must_use]
    pub(crate) fn help(mut self, advice: impl Display) -> Self {
        self.message = format!("{}\nhelp: {advice}", self.message.trim_end());
        self
    }

    #[must_use]
    pub(crate) fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        Self { message: reword(self.message), ..self }
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn report(&self) -> ExitCode {
        report::labelled("error", &self.message);
        ExitCode::from(self.exit_code)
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
