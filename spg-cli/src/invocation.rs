//! How this command was started: as a program, or inside a host such as Python.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

/// The host's words, if there is one, and the command's own arguments.
static WORDS: OnceLock<[Vec<OsString>; 2]> = OnceLock::new();

pub(crate) fn set(host: Vec<OsString>, arguments: Vec<OsString>) {
    WORDS.get_or_init(|| [host, arguments]);
}

pub(crate) fn arguments() -> &'static [OsString] {
    WORDS.get().map_or(&[], |[_, arguments]| arguments)
}

/// What starts the command anew, with no arguments yet. That is `own_program`, unless it has a host.
pub(crate) fn again(own_program: &Path) -> Command {
    let host = WORDS.get().and_then(|[host, _]| host.split_first());
    let Some((program, words)) = host else { return Command::new(own_program) };
    let mut command = Command::new(program);
    command.args(words);
    command
}
