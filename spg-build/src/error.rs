//! The error type.

use std::path::Path;
use std::{fmt, io};

/// The result of compiling kernels.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that went wrong, each problem with its cause and, where there is one, its remedy.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    problems: Vec<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { problems: vec![message.into()] }
    }

    /// "cannot VERB PATH: cause"
    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self::new(format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Fails with all of `errors` if there are any. A problem that several files share is told once.
    pub(crate) fn gather(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut problems = Vec::new();
        for problem in errors.into_iter().flat_map(|error| error.problems) {
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(Self { problems }) }
    }

    /// Adds a line of advice to the last problem.
    pub(crate) fn help(mut self, advice: impl fmt::Display) -> Self {
        if let Some(problem) = self.problems.last_mut() {
            *problem = format!("{}\nhelp: {advice}", problem.trim_end());
        }
        self
    }

    pub(crate) fn problems(&self) -> &[String] {
        &self.problems
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problems.join("\n\n"))
    }
}

/// The same as `Display`, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
