//! Running another program.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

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
        let mut text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace("\r\n", "\n");
        let succeeded = output.status.success();
        if !succeeded && (text.trim().is_empty() || output.status.code().is_none()) {
            text += &format!("{} ended with {}", command.get_program().display(), output.status);
        }
        Ok(Self { succeeded, text })
    }
}
