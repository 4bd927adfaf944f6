//! One file on its way through a compiler.

use std::path::Path;
use std::process::Command;

use crate::options::Options;
use crate::process::Finished;
use crate::source::SourceKind;
use crate::toolchain::{Installed, Tool, Toolchain};
use crate::{Error, Result};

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
