//! A compiler's version, asked once and then remembered.

use std::fmt;
use std::path::Path;
use std::process::Command;

use super::Tool;
use crate::options::Options;
use crate::process::Finished;
use crate::{Error, Result, cache, paths};

/// Major, minor and patch number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u32; 3]);

impl Version {
    /// The version at the start of `text`. Missing numbers are zero.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let dotted = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?;
        let mut numbers = dotted.split('.').map_while(|number| number.parse().ok());
        Some(Self([numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)]))
    }

    /// The answer is kept in the cache for as long as the file stays the same, so that a hit starts no compiler.
    pub(super) fn of(tool: Tool, program: &Path, options: &Options) -> Result<Self> {
        let file = program.metadata().map_err(|cause| Error::io("start", program, cause))?;
        let stamp = format!("{:?} {} {:?}", program.canonicalize().ok(), file.len(), file.modified().ok());
        let note = options.cache_dir().map(|folder| folder.join("versions").join(cache::digest(stamp.as_bytes())));
        let remembered = note.as_ref().and_then(|note| std::fs::read_to_string(note).ok());
        if let Some(version) =
            remembered.and_then(|text| Self::parse(text.strip_prefix(tool.name())?.strip_suffix('\n')?))
        {
            return Ok(version);
        }
        let version = Self::ask(tool, program)?;
        if let Some(note) = note {
            // Without a cache it is only asked again.
            let _ = paths::write_atomically(&note, format!("{}{version}\n", tool.name()).as_bytes());
        }
        Ok(version)
    }

    fn ask(tool: Tool, program: &Path) -> Result<Self> {
        let flag = match tool {
            Tool::Nvcc => "--version",
            Tool::Slangc => "-v",
        };
        let Finished { succeeded, text } = Finished::run(Command::new(program).arg(flag))?;
        let version = match tool {
            Tool::Nvcc => text.split_once(", V").and_then(|(_, rest)| Self::parse(rest)),
            Tool::Slangc => text.lines().find_map(|line| Self::parse(line.trim_start_matches('v'))),
        };
        version.filter(|_| succeeded).ok_or_else(|| {
            let said = text.lines().next().unwrap_or_default();
            Error::new(format!("`{} {flag}` gave no version, but: {said}", program.display()))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
