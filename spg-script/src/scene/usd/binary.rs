//! Checks a binary layer before openusd reads it, and retypes the values that openusd would misread.
//!
//! openusd sets memory aside for whatever count a file states, and a failed allocation cannot be caught.

use std::collections::HashSet;
use std::io::Cursor;
use std::ops::Range;

use openusd::usdc::CrateFile;
use spg_runtime::Result;

use crate::scene::limits::MAX_NESTING;
use crate::scene::mistake::mistake;

/// The most items that a byte can expand to, under LZ4 and two-bit integer codes.
const MAX_EXPANSION: u64 = 1024;

// The parts of a value's 64 bits: flags, a type code, and the value itself or its offset.
const IS_ARRAY: u64 = 1 << 63;
const IS_INLINE: u64 = 1 << 62;
const IS_COMPRESSED: u64 = 1 << 61;
const IS_ARRAY_EDIT: u64 = 1 << 60;
const PAYLOAD: u64 = (1 << 48) - 1;

/// A type code that openusd refuses to read.
const UNREADABLE: u8 = 255;

/// Where a file states its minor version.
const VERSION_AT: usize = 9;
/// The latest version that openusd opens, and the latest that adds only values which are retyped here.
const OPENUSD_VERSION: u8 = 12;
const LATEST_VERSION: u8 = 15;

/// The layer as openusd should read it, if it is sound.
pub(super) fn prepare(mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    let damaged = || mistake("the binary layer is truncated or damaged", "save or copy it again");
    let minor_version = *bytes.get(VERSION_AT).ok_or_else(damaged)?;
    if minor_version < 7 {
        return Err(mistake("the binary layer is from before USD 19", "save it again with a later release"));
    }
    if minor_version > LATEST_VERSION {
        return Err(mistake(format!("version 0.{minor_version} of binary layers is unsupported"), "save it as .usda"));
    }
    bytes[VERSION_AT] = minor_version.min(OPENUSD_VERSION);
    let mut walker = Walker { bytes: &bytes, at: 16, minor_version, ..Walker::default() };
    walker.sections().ok_or_else(damaged)?;
    let file = CrateFile::open(Cursor::new(&bytes)).map_err(|cause| damaged().context(format!("{cause:#}")))?;
    let values: Vec<u64> = file.fields.iter().map(|field| field.value_rep.0).collect();
    values.iter().try_for_each(|&value| walker.value(retyped(value), 0)).ok_or_else(damaged)?;

    let Walker { nested_changes, fields_entry, fields_start, .. } = walker;
    for (at, value) in nested_changes {
        bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
    }
    if values.iter().any(|&value| retyped(value) != value) {
        // The values of fields are compressed, so the section is written anew at the end.
        let values: Vec<u8> = values.into_iter().flat_map(|value| retyped(value).to_le_bytes()).collect();
        let block = lz4_flex::block::compress(&values);
        let end = bytes.len() as u64;
        bytes.extend_from_within(fields_start);
        bytes.extend((block.len() as u64 + 1).to_le_bytes());
        // No chunks, which stands for one.
        bytes.push(0);
        bytes.extend(block);
        bytes[fields_entry..fields_entry + 8].copy_from_slice(&end.to_le_bytes());
    }
    Ok(bytes)
}

/// The value under a type code that openusd reads rightly.
fn retyped(value: u64) -> u64 {
    let as_type = |code: u8| value & !(0xFF << 48) | u64::from(code) << 48;
    match (value >> 48) as u8 {
        _ if value & IS_ARRAY_EDIT != 0 => as_type(UNREADABLE),
        // It drops the sign of an `int64` that is stored in 32 bits, but not that of an `int`.
        5 if value & IS_INLINE != 0 => as_type(3),
        // It fails on an empty array of strings, assets or path expressions, but not of tokens.
        10 | 12 | 57 if value & IS_ARRAY != 0 && value & PAYLOAD == 0 => as_type(11),
        // A spline, which starts with an array of bytes.
        59 if value & IS_INLINE == 0 => as_type(2) | IS_ARRAY,
        // An animation block, as the one other type with no contents.
        60 => as_type(52),
        _ => value,
    }
}

/// Each step gives `None` where the file is not sound.
#[derive(Default)]
struct Walker<'a> {
    bytes: &'a [u8],
    at: u64,
    minor_version: u8,
    visited: HashSet<u64>,
    /// The offset of each value inside another that must be retyped, and what it becomes.
    nested_changes: Vec<(usize, u64)>,
    /// Where the table of sections states the offset of the fields.
    fields_entry: usize,
    /// The part of that section which comes before their values.
    fields_start: Range<usize>,
}

impl<'a> Walker<'a> {
    fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        let taken = self.bytes.get(usize::try_from(self.at).ok()?..)?.get(..usize::try_from(length).ok()?)?;
        self.at += length;
        Some(taken)
    }

    fn number(&mut self, size: u64) -> Option<u64> {
        Some(self.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// A count, then that many items of at least `size` bytes.
    fn items(&mut self, size: u64) -> Option<()> {
        let count = self.number(8)?;
        self.take(count.checked_mul(size)?).map(drop)
    }

    /// A count of items that are compressed.
    fn expanded_count(&mut self) -> Option<u64> {
        self.number(8).filter(|count| count / MAX_EXPANSION <= self.bytes.len() as u64)
    }

    fn sections(&mut self) -> Option<()> {
        self.at = self.number(8)?;
        for _ in 0..self.number(8)? {
            let (name, start, _size) = (self.take(16)?, self.number(8)?, self.number(8)?);
            let (counts, blobs) = match name.split(|&byte| byte == 0).next()? {
                b"TOKENS" => (2, 1),
                b"STRINGS" => (1, 0),
                b"FIELDS" => (1, 2),
                b"FIELDSETS" => (1, 1),
                b"PATHS" => (2, 3),
                b"SPECS" => (1, 3),
                _ => continue,
            };
            let next = std::mem::replace(&mut self.at, start);
            (0..counts).try_for_each(|_| self.expanded_count().map(drop))?;
            for blob in 0..blobs {
                self.items(1)?;
                if name.starts_with(b"FIELDS\0") && blob == 0 {
                    self.fields_entry = next as usize - 16;
                    self.fields_start = start as usize..self.at as usize;
                }
            }
            self.at = next;
        }
        Some(())
    }

    fn value(&mut self, value: u64, depth: usize) -> Option<()> {
        let (code, payload) = ((value >> 48) as u8, value & PAYLOAD);
        // openusd follows the offset of every array and container, whatever its flags say.
        let is_array = value & IS_ARRAY != 0;
        let is_plain = matches!(code, 0..=30 | 42..=44 | 51..=53 | 56 | 57) && !is_array;
        let is_empty = is_array && payload == 0 || value & IS_INLINE != 0 && code == 31;
        if is_plain || is_empty || code > 58 || self.visited.contains(&value) {
            return Some(());
        }
        let next = std::mem::replace(&mut self.at, payload);
        (depth < MAX_NESTING).then(|| self.contents(code, value, depth + 1))??;
        self.visited.insert(value);
        self.at = next;
        Some(())
    }

    /// The codes are those of Pixar's `crateDataTypes.h`.
    fn contents(&mut self, code: u8, value: u64, depth: usize) -> Option<()> {
        match code {
            // Compressed integers, then compressed floats.
            3..=6 if value & IS_COMPRESSED != 0 => self.expanded_count().and_then(|_| self.items(1)),
            7..=9 | 48 | 56 if value & IS_COMPRESSED != 0 => {
                self.expanded_count()?;
                if self.take(1)? == b"t" {
                    let entry_size = [2, 4].get(usize::from(code - 7)).unwrap_or(&8);
                    self.number(4).and_then(|entries| self.take(entries * entry_size))?;
                }
                self.items(1)
            }
            31 => self.dictionary(depth),
            // List operations on indices, 64-bit integers, references and payloads.
            32..=34 | 36 | 38 | 54 => self.lists(|walker| walker.items(4)),
            37 | 39 => self.lists(|walker| walker.items(8)),
            35 => self
                .lists(|walker| (0..walker.number(8)?).try_for_each(|_| walker.take(24).and(walker.dictionary(depth)))),
            55 => self.lists(|walker| walker.items(if walker.minor_version < 8 { 8 } else { 24 })),
            // Time samples: their times, then their values.
            46 => {
                self.jump()?;
                self.next_value(depth)?;
                self.jump()?;
                (0..self.number(8)?).try_for_each(|_| self.next_value(depth))
            }
            // One payload, which has no count.
            47 => Some(()),
            _ => self.items(1),
        }
    }

    /// A byte of flags, of which all but the first announce a list.
    fn lists(&mut self, mut list: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        (0..(self.number(1)? & 0x7E).count_ones()).try_for_each(|_| list(self))
    }

    fn dictionary(&mut self, depth: usize) -> Option<()> {
        (0..self.number(8)?).try_for_each(|_| {
            self.take(4)?;
            self.jump()?;
            self.next_value(depth)
        })
    }

    fn next_value(&mut self, depth: usize) -> Option<()> {
        let value = self.number(8)?;
        if retyped(value) != value {
            self.nested_changes.push((self.at as usize - 8, retyped(value)));
        }
        self.value(retyped(value), depth)
    }

    /// Skips the data that a nested value wrote ahead of itself.
    fn jump(&mut self) -> Option<()> {
        self.at = self.at.checked_add(self.number(8).filter(|&distance| distance >= 8)?)?;
        Some(())
    }
}
