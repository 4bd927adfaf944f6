//! Asking a compiler its version, once.

use std::path::Path;
use std::process::Command;

use super::tool::Tool;
use super::version::Version;
use crate::digest::digest;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::paths;
use crate::process::Finished;

/// The answer is kept in the cache for as long as the file stays the same, so that a hit starts no compiler.
pub(super) fn version(tool: Tool, program: &Path, options: &Options) -> Result<Version> {
    let file = program.metadata().map_err(|cause| Error::io("start", program, cause))?;
    let stamp = format!("{:?} {} {:?}", program.canonicalize().ok(), file.len(), file.modified().ok());
    let note = options.cache_dir().map(|folder| folder.join("versions").join(digest(stamp.as_bytes())));
    let remembered = note.as_ref().and_then(|note| std::fs::read_to_string(note).ok());
    if let Some(version) =
        remembered.and_then(|text| Version::parse(text.strip_prefix(tool.name())?.strip_suffix('\n')?))
    {
        return Ok(version);
    }
    let version = ask(tool, program)?;
    if let Some(note) = note {
        // Without a cache it is only asked again.
        let _ = paths::write_atomically(&note, format!("{}{version}\n", tool.name()).as_bytes());
    }
    Ok(version)
}

fn ask(tool: Tool, program: &Path) -> Result<Version> {
    let flag = match tool {
        Tool::Nvcc => "--version",
        Tool::Slangc => "-v",
    };
    let Finished { succeeded, text } = Finished::ask(Command::new(program).arg(flag))?;
    let version = match tool {
        Tool::Nvcc => text.split_once(", V").and_then(|(_, rest)| Version::parse(rest)),
        Tool::Slangc => text.lines().find_map(|line| Version::parse(line.trim_start_matches('v'))),
    };
    version.filter(|_| succeeded).ok_or_else(|| {
        let said = text.lines().next().unwrap_or_default();
        Error::new(format!("`{} {flag}` gave no version, but: {said}", program.display()))
    })
}
