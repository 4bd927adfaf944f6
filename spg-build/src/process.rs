//! Running another program.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use spg_abi::Waiting;

use crate::error::{Error, Result};

/// How long a program may take before the user is told what is awaited, and before it counts as hanging.
struct Patience {
    notice: Duration,
    limit: Duration,
}

const ANSWER: Patience = Patience { notice: Duration::from_secs(5), limit: Duration::from_mins(2) };
const COMPILE: Patience = Patience { notice: Duration::from_secs(15), limit: Duration::from_hours(1) };

/// A program that has run.
pub(crate) struct Finished {
    pub(crate) succeeded: bool,
    /// All that it printed, then how it ended if it failed without saying why.
    pub(crate) text: String,
}

impl Finished {
    /// Runs a program that should answer at once, such as `nvcc --version`.
    pub(crate) fn ask(command: &mut Command) -> Result<Self> {
        let words = command.get_args().map(|word| format!(" {}", word.display()));
        let awaited = format!("`{}{}` to answer", command.get_program().display(), words.collect::<String>());
        Self::run(command, awaited, ANSWER)
    }

    /// Runs a compiler that works on `source`.
    pub(crate) fn compile(command: &mut Command, source: &Path) -> Result<Self> {
        let awaited = format!("{} to compile {}", command.get_program().display(), source.display());
        Self::run(command, awaited, COMPILE)
    }

    /// Runs `command` with no input, and no shell between.
    fn run(command: &mut Command, awaited: String, patience: Patience) -> Result<Self> {
        let program = PathBuf::from(command.get_program());
        let failure = |cause| Error::io("start", &program, cause);
        let (mut reader, writer) = io::pipe().map_err(failure)?;
        let child = command.stdin(Stdio::null()).stdout(writer.try_clone().map_err(failure)?).stderr(writer).spawn();
        // The pipe ends only when the command has let go of it too.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = child.map_err(failure)?;

        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = sender.send(reader.read_to_end(&mut bytes).map(|_| bytes));
        });
        let _waiting = Waiting::on(awaited.clone(), patience.notice);
        let Ok(printed) = receiver.recv_timeout(patience.limit) else {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(Error::new(format!("gave up waiting for {awaited} after {} s", patience.limit.as_secs())));
        };
        let status = child.wait().map_err(failure)?;
        let mut text = String::from_utf8_lossy(&printed.map_err(failure)?).replace("\r\n", "\n");
        if !status.success() && (text.trim().is_empty() || status.code().is_none()) {
            text += &format!("{} ended with {status}", program.display());
        }
        Ok(Self { succeeded: status.success(), text })
    }
}
