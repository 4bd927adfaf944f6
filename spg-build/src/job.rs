//! One file on its way through a compiler.

use std::path::Path;
use std::process::Command;

use spg_abi::Location;

use crate::error::{Error, Result};
use crate::options::Options;
use crate::process::Finished;
use crate::source::SourceKind;
use crate::toolchain::{Installed, Tool, Toolchain};

/// How the compilers say that a header or module was not found.
const MISSING_FILE: [&str; 4] =
    [": No such file or directory", "include file not found", "failed to find include file", "cannot open file"];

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

    /// Runs a compiler to its end, and says so if that takes long.
    pub(crate) fn finish(&self, command: &mut Command) -> Result<Finished> {
        Finished::compile(command, self.source)
    }

    /// Runs a compiler and gives what it printed. If it fails, the error has that text.
    pub(crate) fn run(&self, command: &mut Command) -> Result<String> {
        let finished = self.finish(command)?;
        if finished.succeeded { Ok(finished.text) } else { Err(self.failure(&finished.text)) }
    }

    /// The error for a file that a compiler refused with `message`.
    pub(crate) fn failure(&self, message: &str) -> Error {
        let whole_file = || Location { file: self.source.display().to_string(), line: 0 };
        let error = Error::new(format!("cannot compile {}\n{message}", self.source.display()))
            .at(first_error(message).unwrap_or_else(whole_file));
        if !MISSING_FILE.iter().any(|words| message.contains(words)) {
            return error;
        }
        error.help("name the folder that holds that file with `-I DIR`, `Builder::include` or `Loader::include`")
    }
}

/// The place of a compiler's first error: `file(3): error`, `file:3:1: error`, or `--> file:3:1` below it.
fn first_error(printed: &str) -> Option<Location> {
    let is_error = |line: &str| [": error", "fatal error", "error["].iter().any(|mark| line.contains(mark));
    printed.lines().skip_while(|line| !is_error(line)).take(2).find_map(|line| {
        let place = line.trim_start_matches([' ', '-', '>']).split(": ").next()?;
        let (file, line) = match place.strip_suffix(')') {
            Some(place) => place.rsplit_once('(')?,
            None => place.rsplit_once(':')?.0.rsplit_once(':')?,
        };
        Some(Location { file: file.to_owned(), line: line.parse().ok()? })
    })
}
