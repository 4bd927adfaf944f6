//! The error type.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use spg_abi::Location;

/// The result of compiling kernels.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that went wrong: one [`Problem`] or more. Its `source` is that of the first.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    problems: Vec<Problem>,
}

/// One thing that went wrong. It prints as its message and then its help.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// What went wrong, with all that a compiler said of it.
    pub message: String,
    /// The file and line that it is about. The line is 0 if it is about the whole file.
    pub location: Option<Location>,
    /// How to mend it.
    pub help: Option<String>,
    cause: Option<Arc<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>>,
}

impl Error {
    /// What went wrong, in the order of the files.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        let message = message.into().trim_end().to_owned();
        Self { problems: vec![Problem { message, location: None, help: None, cause: None }] }
    }

    /// "cannot VERB PATH: cause"
    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self::new(format!("cannot {verb} {}: {cause}", path.display())).because(cause)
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

    /// Its own problems, and then those of `other`.
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.problems.extend(other.problems);
        self
    }

    pub(crate) fn help(mut self, advice: impl fmt::Display) -> Self {
        self.problems[0].help = Some(advice.to_string());
        self
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.problems[0].location = Some(location);
        self
    }

    pub(crate) fn because(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.problems[0].cause = Some(Arc::new(AssertUnwindSafe(Box::new(cause))));
        self
    }
}

impl PartialEq for Problem {
    fn eq(&self, other: &Self) -> bool {
        self.message == other.message && self.location == other.location && self.help == other.help
    }
}

impl Eq for Problem {}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problems: Vec<_> = self.problems.iter().map(Problem::to_string).collect();
        f.write_str(&problems.join("\n\n"))
    }
}

/// The same as `Display`, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.problems[0].cause.as_ref()?.0)
    }
}
