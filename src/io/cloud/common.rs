//! What the formats have in common.

use std::str::FromStr;

use spg_runtime::{Error, Result};

use crate::io::error::refusal;
use crate::io::table::Record;

/// What a cloud gives unless others are asked for.
pub(super) const USUAL_FIELDS: [&str; 4] = ["x", "y", "z", "intensity"];
const MAX_POINT_BYTES: usize = 1 << 16;

/// How a PCD or PLY file holds its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Little-endian, point by point.
    #[default]
    Binary,
    /// Text, with the digits that give each number back exactly.
    Ascii,
    /// PCD's `binary_compressed`.
    Compressed,
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match &*text.to_ascii_lowercase() {
            "binary" => Ok(Self::Binary),
            "ascii" | "text" => Ok(Self::Ascii),
            "compressed" | "binary_compressed" => Ok(Self::Compressed),
            _ => Err(refusal(format!("`{text}` is no encoding of a point cloud"), "use ascii, binary or compressed")),
        }
    }
}

/// A list of a point's numbers takes memory, even where there is no point.
pub(super) fn check_point_size(record: &Record) -> Result<()> {
    if record.size <= MAX_POINT_BYTES {
        return Ok(());
    }
    let cause = format!("its points of {} bytes each are over the limit of {MAX_POINT_BYTES}", record.size);
    Err(refusal(cause, "save it with fewer fields"))
}

/// Names for a message.
pub(super) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| format!("`{name:.80}`")).collect();
    shown.extend(names.next().map(|_| "and more".into()));
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}
