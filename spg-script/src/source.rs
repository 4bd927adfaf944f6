//! The text of a script or a kernel.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub(crate) use spg_build::internal::decode;
use spg_runtime::{Error, ErrorKind, Result};

/// The size of the largest script.
const MAX_BYTES: u64 = 16 << 20;

/// A file as people save it: in any encoding, with any line ends.
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    /// With `\n` for every line end.
    pub(crate) text: String,
    /// What Lua gets. Its strings are bytes, so they stay as they were saved.
    pub(crate) code: Vec<u8>,
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let failure = |cause| Error::new(ErrorKind::File, format!("cannot read {}: {cause}", path.display()));
        if !path.metadata().map_err(failure)?.is_file() {
            return Err(failure(std::io::Error::other("it is not a file")));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(failure)?;
        Self::new(path, &bytes)
    }

    pub(crate) fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let refuse = |kind, why: &str| Err(Error::new(kind, format!("{} {why}", path.display())));
        if bytes.len() as u64 > MAX_BYTES {
            return refuse(ErrorKind::Limit, "is over a script's size limit of 16 MiB; pass large data as an input");
        }
        let text = decode(bytes);
        if text.starts_with('\x1b') {
            return refuse(ErrorKind::Script, "is a binary chunk, which the sandbox refuses; give its source");
        }
        let code = match bytes {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => text.as_bytes(),
            [0xef, 0xbb, 0xbf, rest @ ..] => rest,
            all => all,
        };
        let comment: &[u8] = if code.starts_with(b"#!") { b"--" } else { b"" };
        Ok(Self { path: path.to_owned(), code: [comment, code].concat(), text })
    }

    /// The line with this number, counted from 1.
    pub(crate) fn line(&self, number: u32) -> Option<String> {
        self.text.split('\n').nth(usize::try_from(number.checked_sub(1)?).ok()?).map(str::to_owned)
    }

    /// Whether a line that is more than a comment has this word.
    pub(crate) fn has_word(&self, word: &str) -> bool {
        let is_comment = |line: &str| line.trim_start().starts_with("--") && !line.contains("]]");
        let mut code = self.text.lines().filter(|line| !is_comment(line));
        code.any(|line| line.split(|letter| !is_word(letter)).any(|other| other == word))
    }

    /// The names that `inputs` is indexed with outside these lines. Only messages rely on it: it parses no Lua.
    pub(crate) fn input_names(&self, skipped: &[RangeInclusive<u32>]) -> Vec<String> {
        let mut names = Vec::new();
        for (_, line) in
            (1..).zip(self.text.split('\n')).filter(|(number, _)| !skipped.iter().any(|it| it.contains(number)))
        {
            let code = line.split("--").next().unwrap_or_default();
            for (start, word) in code.match_indices("inputs").filter(|(start, _)| !code[..*start].ends_with(is_word)) {
                let rest = &code[start + word.len()..];
                let quoted = rest.strip_prefix('[').and_then(|rest| rest.trim_start().strip_prefix(['"', '\'']));
                let name = match (rest.strip_prefix('.'), quoted.and_then(|rest| rest.split_once(['"', '\'']))) {
                    (Some(field), _) => field.split(|letter| !is_word(letter)).next().unwrap_or_default(),
                    (None, Some((name, after))) if after.trim_start().starts_with(']') => name,
                    _ => continue,
                };
                if !name.is_empty() && names.len() < 200 && !names.iter().any(|known| known == name) {
                    names.push(name.to_owned());
                }
            }
        }
        names
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_names_are_found_in_every_spelling_but_not_in_comments() {
        let text = b"local a = inputs.Color.shape -- inputs.old\r\nf(inputs[ 'gain' ], inputs[\"a\" .. i], my_inputs.x)\rinputs.late";
        let source = Source::new(Path::new("x.lua"), text).unwrap();
        assert_eq!(source.input_names(&[3..=3]), ["Color", "gain"]);
        assert_eq!(source.line(3).unwrap(), "inputs.late");
    }
}
