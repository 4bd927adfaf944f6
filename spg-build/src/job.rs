//! One file on its way through a compiler.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::options::Options;
use crate::source::SourceKind;
use crate::toolchain::{Installed, Tool, Toolchain};
use crate::{Error, Result, paths};

/// What a language's `compile` works with.
pub(crate) struct Job<'a> {
    /// The absolute path of the file.
    pub(crate) source: &'a Path,
    pub(crate) kind: SourceKind,
    /// Its include paths are absolute.
    pub(crate) options: &'a Options,
    /// An empty folder that is deleted afterwards.
    pub(crate) scratch: &'a Path,
    pub(crate) toolchain: &'a Toolchain,
}

impl Job<'_> {
    /// Finds a compiler, or says how to get it.
    pub(crate) fn tool(&self, tool: Tool) -> Result<&Installed> {
        self.toolchain.get(tool, self.options)
    }

    /// Runs a compiler and gives what it printed. If it fails, the error has that text.
    pub(crate) fn run(&self, command: &mut Command) -> Result<String> {
        let finished = Finished::run(command)?;
        if finished.succeeded { Ok(finished.text) } else { Err(self.failure(&finished.text)) }
    }

    /// The error for a file that a compiler refused with `message`.
    pub(crate) fn failure(&self, message: &str) -> Error {
        Error::new(format!("cannot compile {}\n{}", self.source.display(), message.trim_end()))
    }
}

/// A program that has run.
pub(crate) struct Finished {
    pub(crate) succeeded: bool,
    /// Its standard output, then its standard error, then how it ended if it failed without saying why.
    pub(crate) text: String,
}

impl Finished {
    /// Runs `command` with no input, and no shell between.
    pub(crate) fn run(command: &mut Command) -> Result<Self> {
        let output = command.stdin(Stdio::null()).output();
        let output = output.map_err(|cause| Error::io("start", Path::new(command.get_program()), cause))?;
        let mut text = (paths::decode(&output.stdout) + &paths::decode(&output.stderr)).replace("\r\n", "\n");
        let succeeded = output.status.success();
        if !succeeded && (text.trim().is_empty() || output.status.code().is_none()) {
            text += &format!("{} ended with {}", command.get_program().display(), output.status);
        }
        Ok(Self { succeeded, text })
    }
}
