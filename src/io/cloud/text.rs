//! The lines of a header, and points as lines of numbers.

use std::fmt::Display;
use std::io::Write;

use spg_abi::{Number, Scalar};
use spg_runtime::{Error, Result};

use crate::io::error::refusal;
use crate::io::format::{BYTE_ORDER_MARK, Format};
use crate::io::table::Table;

const MAX_HEADER_BYTES: usize = 1 << 20;

/// The part of a file that is still to be read.
pub(super) struct Lines<'a> {
    format: Format,
    pub(super) rest: &'a [u8],
    length: usize,
    separator: u8,
    /// Of the line that was read last, from 1.
    number: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(format: Format, file: &'a [u8]) -> Self {
        let rest = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
        // Old Macs end a line with a carriage return alone.
        let mut first_break = rest.iter().skip_while(|byte| !b"\r\n".contains(byte));
        let separator = if first_break.find(|byte| **byte != b'\r') == Some(&b'\n') { b'\n' } else { b'\r' };
        Self { format, rest, length: rest.len(), separator, number: 0 }
    }

    /// The next line that is not blank or a comment.
    pub(super) fn next(&mut self) -> Option<&'a [u8]> {
        while !self.rest.is_empty() {
            let end = self.rest.iter().position(|byte| *byte == self.separator).map_or(self.rest.len(), |at| at + 1);
            let line = self.rest[..end].trim_ascii();
            self.rest = &self.rest[end..];
            self.number += 1;
            if !matches!(line.first(), None | Some(b'#')) {
                return Some(line);
            }
        }
        None
    }

    /// The words of the header's next line, of which there is at least one.
    pub(super) fn header_words(&mut self) -> Result<Vec<String>> {
        let line = self.next().ok_or_else(|| self.format.damaged("it ends within its header"))?;
        if self.length - self.rest.len() > MAX_HEADER_BYTES {
            return Err(self.format.unsupported(format_args!("a header over the limit of {MAX_HEADER_BYTES} bytes")));
        }
        Ok(words(line).map(|word| String::from_utf8_lossy(word).into_owned()).collect())
    }

    /// The line of the item that follows `done` of `all`.
    pub(super) fn item(&mut self, done: usize, all: usize, what: &str) -> Result<&'a [u8]> {
        self.next().ok_or_else(|| self.format.damaged(format_args!("it has only {done} of its {all} {what}")))
    }

    /// Whether more follows than blanks, or than the zeros with which PCL fills a page.
    pub(super) fn has_more(&self) -> bool {
        self.rest.iter().any(|byte| !byte.is_ascii_whitespace() && *byte != 0)
    }

    /// What is wrong with the line that was read last.
    pub(super) fn fault(&self, cause: impl Display) -> Error {
        let cause = format!("line {} of the {} file {cause}", self.number, self.format);
        refusal(cause, "correct that line, or save the file again")
    }

    /// Adds `word` to `bytes`, as a `scalar`.
    pub(super) fn parse(&self, word: &[u8], scalar: Scalar, bytes: &mut Vec<u8>) -> Result<()> {
        let text = str::from_utf8(word).unwrap_or_default();
        let number = match scalar {
            // Rounding to a double first could give the neighbour of the nearest float.
            Scalar::Float => text.parse::<f32>().map(|float| Number::Float(float.into())).ok(),
            Scalar::Half | Scalar::Double => text.parse().map(Number::Float).ok(),
            _ => text.parse().map(Number::Integer).or_else(|_| text.parse().map(Number::Float)).ok(),
        };
        let mut encoded = [0; 8];
        let kept = number.or_else(|| microsoft_float(text)).and_then(|number| number.kept_as(scalar));
        kept.and_then(|kept| kept.write(scalar, &mut encoded).ok()).ok_or_else(|| {
            self.fault(format_args!("has `{:.40}` where a `{}` belongs", String::from_utf8_lossy(word), scalar.name()))
        })?;
        append(bytes, &encoded[..scalar.size()])
    }
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Fails where `extend` would end the process.
pub(super) fn append(bytes: &mut Vec<u8>, more: &[u8]) -> Result<()> {
    bytes.try_reserve(more.len()).map_err(std::io::Error::from)?;
    bytes.extend_from_slice(more);
    Ok(())
}

/// NaN and infinity as Microsoft's C library prints them.
fn microsoft_float(text: &str) -> Option<Number> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    match text.trim_start_matches('-').trim_end_matches('0') {
        "nan(ind)" | "nan(snan)" | "1.#QNAN" | "1.#SNAN" | "1.#IND" => Some(Number::Float(f64::NAN)),
        "1.#INF" => Some(Number::Float(sign * f64::INFINITY)),
        _ => None,
    }
}

/// Writes a line for each point.
pub(super) fn write(table: &Table, file: &mut impl Write) -> Result<()> {
    let numbers = table.record.numbers();
    for item in table.items() {
        for (index, &(scalar, at)) in numbers.iter().enumerate() {
            let end = if index + 1 == numbers.len() { '\n' } else { ' ' };
            match Number::read(scalar, &item[at..]) {
                Number::Float(float) if float.is_nan() => write!(file, "nan{end}"),
                Number::Float(float) if scalar == Scalar::Float => write!(file, "{:?}{end}", float as f32),
                number => write!(file, "{number}{end}"),
            }?;
        }
    }
    Ok(())
}
