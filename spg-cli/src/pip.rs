//! Downloads through the user's own pip, so that its mirror, proxy and certificates apply.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::failure::{Failure, Result};

/// The words that start pip.
pub(crate) struct Pip(&'static [&'static str]);

impl Pip {
    pub(crate) fn find() -> Result<Self> {
        let spellings: [&[&str]; 5] =
            [&["python3", "-m", "pip"], &["python", "-m", "pip"], &["py", "-m", "pip"], &["pip3"], &["pip"]];
        let starts = |pip: &Self| pip.command().arg("--version").output().is_ok_and(|it| it.status.success());
        spellings.into_iter().map(Self).find(starts).ok_or_else(|| {
            Failure::new("pip, through which `spg setup` downloads the compilers, was not found")
                .help("install Python 3 with pip (on Debian and Ubuntu: `sudo apt install python3-pip`)")
        })
    }

    /// Puts the wheels that `requirements` name in `folder`, and installs nothing into Python.
    pub(crate) fn download(&self, requirements: impl Iterator<Item = String>, folder: &Path) -> Result {
        let mut command = self.command();
        command.args(["download", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check", "--quiet"]);
        command.arg("--dest").arg(folder).args(requirements);
        let output = command.output().map_err(|cause| Failure::new(format!("cannot start `{self}`: {cause}")))?;
        if output.status.success() {
            return Ok(());
        }
        Err(Failure::new(format!("`{self} download` failed:\n{}", String::from_utf8_lossy(&output.stderr)))
            .help("check the connection and pip's own settings (`pip config list`), then run `spg setup` again"))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.0[0]);
        command.args(&self.0[1..]).stdin(Stdio::null());
        // What pip leaves there goes with the rest if the command is interrupted.
        command.env("TMPDIR", tempfile::env::temp_dir());
        command
    }
}

impl fmt::Display for Pip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}
