//! File names that number their frames.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::video;

/// A path in which `{frame}`, `{frame:04}`, `%04d` or `####` stands for the frame's number.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FileName {
    text: String,
    placeholders: Vec<Placeholder>,
    is_video: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Placeholder {
    start: usize,
    end: usize,
    /// A shorter number is padded with zeros.
    digits: usize,
}

impl FileName {
    pub(super) fn of_input(text: &str) -> Result<Self, String> {
        if video::is_input(text.as_ref()) { Ok(Self::of_video(text)) } else { Self::new(text, Path::exists) }
    }

    pub(super) fn of_output(text: &str) -> Result<Self, String> {
        if video::is_output(text.as_ref()) { Ok(Self::of_video(text)) } else { Self::new(text, Path::is_dir) }
    }

    /// One file has all the frames, so its name has no number.
    fn of_video(text: &str) -> Self {
        Self { text: with_home(text), placeholders: Vec::new(), is_video: true }
    }

    /// The start of the path that `is_real` holds no placeholder, so that `shot##/a%d.png` can still be named.
    fn new(text: &str, is_real: fn(&Path) -> bool) -> Result<Self, String> {
        let text = &*with_home(text);
        let real = Path::new(text).ancestors().find(|path| is_real(path));
        let mut free_from = real.map_or(0, |path| path.as_os_str().len());
        let mut placeholders = Vec::new();
        for (start, letter) in text.char_indices() {
            let found = match letter {
                _ if start < free_from => None,
                '{' => in_braces(&text[start..])?,
                '%' => as_in_printf(&text[start..]),
                '#' => of_hashes(&text[start..]),
                _ => None,
            };
            if let Some((length, digits)) = found {
                free_from = start + length;
                placeholders.push(Placeholder { start, end: free_from, digits });
            }
        }
        Ok(Self { text: text.into(), placeholders, is_video: false })
    }

    pub(crate) fn at(&self, frame: u64) -> PathBuf {
        let mut path = self.text.clone();
        for &Placeholder { start, end, digits } in self.placeholders.iter().rev() {
            path.replace_range(start..end, &format!("{frame:0digits$}"));
        }
        path.into()
    }

    /// Whether each frame has a file of its own.
    pub(crate) fn is_sequence(&self) -> bool {
        !self.placeholders.is_empty()
    }

    pub(crate) fn is_video(&self) -> bool {
        self.is_video
    }

    pub(crate) fn is_standard_stream(&self) -> bool {
        self.text == video::STANDARD_STREAM
    }

    /// Whether it may have been meant as a sequence, in another program's spelling.
    pub(crate) fn resembles_sequence(&self) -> bool {
        let name = self.text.rsplit(std::path::is_separator).next().unwrap_or_default();
        !self.is_sequence() && !self.is_video && name.contains(['{', '%', '#', '$', '@', '<', '*'])
    }

    /// The lowest frame that has a file, and those that follow it without a gap.
    pub(crate) fn frames_found(&self) -> Option<RangeInclusive<u64>> {
        let before = &self.text[..self.placeholders.first()?.start];
        let (folder, prefix) = before.split_at(before.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        let exists = |frame: &u64| self.at(*frame).exists();
        let entries = Path::new(".").join(folder).read_dir().ok()?;
        let numbers = entries.filter_map(|entry| {
            let name = entry.ok()?.file_name();
            leading_digits(name.to_str()?.strip_prefix(prefix)?).parse().ok()
        });
        let first = numbers.filter(exists).min()?;
        Some(first..=(first..=u64::MAX).take_while(exists).last()?)
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Only some shells expand the `~` in `NAME=~/FILE`.
pub(super) fn with_home(text: &str) -> String {
    match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) if !Path::new("~").exists() => home.join(rest).display().to_string(),
        _ => text.into(),
    }
}

/// The length of a placeholder at the start of a text, and its digits.
type Found = Option<(usize, usize)>;

fn in_braces(text: &str) -> Result<Found, String> {
    let inside = text.strip_prefix("{frame").and_then(|rest| rest.split_once('}'));
    let options = match inside {
        Some((options, _)) if !options.starts_with(char::is_alphanumeric) => options,
        _ => return Ok(None),
    };
    let digits = match options.strip_prefix(':').map(|it| it.trim_start_matches("0>").trim_end_matches('d')) {
        Some("") => Some(0),
        Some(width) => width.parse::<u8>().ok(),
        None => options.is_empty().then_some(0),
    };
    let written = format!("{{frame{options}}}");
    let digits = digits.ok_or_else(|| format!("`{written}` is no frame number; write {{frame}} or {{frame:04}}"))?;
    Ok(Some((written.len(), digits.into())))
}

/// `my%20dog` and `100%done` are plain names.
fn as_in_printf(text: &str) -> Found {
    let width = leading_digits(&text[1..]);
    let after = text[1 + width.len()..].strip_prefix('d')?;
    let digits = match width.as_bytes() {
        [] if !after.starts_with(char::is_alphabetic) => 0,
        [_] | [b'0', _] | [b'0', _, _] => width.parse().ok()?,
        _ => return None,
    };
    Some((width.len() + 2, digits))
}

/// `take#1` is a plain name.
fn of_hashes(text: &str) -> Found {
    let after = text.trim_start_matches('#');
    let count = text.len() - after.len();
    (count > 1 || after.starts_with('.')).then_some((count, count.min(u8::MAX.into())))
}

fn leading_digits(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default()
}
