//! A file that is being read. Memory is set aside for what it holds, never for what it claims to.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use spg_runtime::Result;

use super::error::refusal;
use super::format::Format;
use super::memory::with_room;

/// For a file that is read whole.
const MAX_FILE_BYTES: u64 = 4 << 30;

pub(super) struct Source<'a> {
    reader: Box<dyn Read + 'a>,
    /// The bytes still to come, unless it is a pipe or a device.
    left: Option<u64>,
}

impl<'a> Source<'a> {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let left = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { reader: Box::new(file), left })
    }

    pub(super) fn of_bytes(bytes: &'a [u8]) -> Self {
        Self { reader: Box::new(bytes), left: Some(bytes.len() as u64) }
    }

    /// Its format, and itself from the start again.
    pub(super) fn identify(mut self, path: &Path) -> Result<(Format, Self)> {
        let left = self.left;
        let start = self.up_to(Format::SIGNATURE_BYTES)?;
        let format = Format::of_file(path, &start)?;
        Ok((format, Self { reader: Box::new(Cursor::new(start).chain(self.reader)), left }))
    }

    pub(super) fn left(&self) -> Option<u64> {
        self.left
    }

    /// The next `count` bytes, or all that there are.
    pub(super) fn up_to(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = with_room(self.left.unwrap_or(0).min(count) as usize)?;
        (&mut self.reader).take(count).read_to_end(&mut bytes)?;
        self.left = self.left.map(|left| left.saturating_sub(bytes.len() as u64));
        Ok(bytes)
    }

    /// The next `count` bytes, or `None` if there are fewer.
    pub(super) fn exactly(&mut self, count: usize) -> Result<Option<Vec<u8>>> {
        if self.left.is_some_and(|left| left < count as u64) {
            return Ok(None);
        }
        Ok(Some(self.up_to(count as u64)?).filter(|bytes| bytes.len() == count))
    }

    /// All the rest of `what` it is, such as "an image file".
    pub(super) fn whole(mut self, what: &str) -> Result<Vec<u8>> {
        if self.left.is_none_or(|left| left <= MAX_FILE_BYTES) {
            let bytes = self.up_to(MAX_FILE_BYTES + 1)?;
            if bytes.len() as u64 <= MAX_FILE_BYTES {
                return Ok(bytes);
            }
        }
        Err(refusal(format!("it is over the limit of {} GiB for {what}", MAX_FILE_BYTES >> 30), "split it"))
    }
}
