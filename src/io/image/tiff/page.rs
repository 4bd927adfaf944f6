//! One page of a TIFF file, and its tags.

use std::collections::HashSet;
use std::io::{Cursor, ErrorKind};

use spg_runtime::{Error, Result};
use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;
use tiff::{TiffError, TiffFormatError, TiffUnsupportedError};

use crate::io::error::refusal;
use crate::io::format::Format;

/// The bits of `NewSubfileType` that mark a smaller copy or a mask of another page.
const PREVIEW_OR_MASK: u32 = 0b101;

pub(super) struct Page {
    pub(super) decoder: Decoder<Cursor<Vec<u8>>>,
    /// Each page's place among the file's directories, which include previews and masks.
    pages: Vec<usize>,
    /// This one's.
    index: usize,
}

impl Page {
    /// Opens the file's first directory.
    pub(super) fn open(bytes: Vec<u8>) -> Result<Self> {
        let mut limits = Limits::default();
        limits.intermediate_buffer_size = bytes.len();
        let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits);
        Ok(Self { pages: pages(&mut decoder), decoder, index: 0 })
    }

    pub(super) fn count(&self) -> usize {
        self.pages.len().max(1)
    }

    /// Turns to the page whose number is `wanted`, or to the first.
    pub(super) fn choose(&mut self, wanted: Option<&str>, warnings: &mut Vec<String>) -> Result<()> {
        let count = self.count();
        let number = wanted.map_or(Some(0), |text| text.parse().ok()).filter(|number| *number < count);
        let number: usize = number.ok_or_else(|| {
            let cause = format!("it has no page `{}`", wanted.unwrap_or_default());
            refusal(cause, format!("a TIFF's layer is the number of a page, here from 0 to {}", count - 1))
        })?;
        if self.pages.is_empty() {
            warnings.push("only its preview is read; for the whole picture, save it as a plain TIFF".into());
        } else if count > 1 && wanted.is_none() {
            warnings.push(format!(
                "only the first of its {count} pages is read; choose one by its number (in the command, with \
                 `--layer`), or save them all as .npy"
            ));
        } else if count == 1 && tells_of_stack(&self.text(Tag::ImageDescription)) {
            warnings.push("only the first of the pages of its stack is read; save them all as .npy".into());
        }
        self.turn_to(number)
    }

    pub(super) fn turn_to(&mut self, number: usize) -> Result<()> {
        self.index = self.pages.get(number).copied().unwrap_or(0);
        self.decoder.seek_to_image(self.index).map_err(explain)
    }

    pub(super) fn text(&mut self, tag: Tag) -> String {
        self.decoder.get_tag_ascii_string(tag).unwrap_or_default()
    }

    /// The first number of a tag.
    pub(super) fn number(&mut self, tag: Tag, default: u16) -> u16 {
        self.numbers(tag).first().copied().unwrap_or(default)
    }

    /// Empty if the tag is missing.
    pub(super) fn numbers<T: TryFrom<u64>>(&mut self, tag: Tag) -> Vec<T> {
        self.decoder.find_tag_unsigned_vec(tag).ok().flatten().unwrap_or_default()
    }

    pub(super) fn fractions<const COUNT: usize>(&mut self, tag: Tag) -> Option<[f32; COUNT]> {
        let Value::List(values) = self.decoder.find_tag(tag).ok()?? else { return None };
        let fractions = values.iter().filter_map(|value| match *value {
            Value::Rational(above, below @ 1..) => Some(above as f32 / below as f32),
            _ => None,
        });
        fractions.collect::<Vec<_>>().try_into().ok()
    }

    pub(super) fn file(&mut self) -> &mut [u8] {
        self.decoder.inner().get_mut()
    }

    /// Changes what the decoder takes a tag of one number to be, in our copy of the file.
    pub(super) fn pretend(&mut self, tag: Tag, value: u32) -> Result<()> {
        const LONG: u16 = 4;
        let directory = self.decoder.ifd_pointer().map_or(0, |pointer| pointer.0 as usize);
        let file = self.file();
        let is_big_endian = file.starts_with(b"MM");
        let short = if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
        let long = if is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        let is_big_tiff = file[2..4] == short(43);
        let (first_entry, entry_size, value_at) = if is_big_tiff { (8, 20, 12) } else { (2, 12, 8) };
        let mut entries = file[directory + first_entry..].chunks_exact_mut(entry_size);
        if let Some(entry) = entries.find(|entry| entry[..2] == short(tag.to_u16())) {
            entry[2..4].copy_from_slice(&short(LONG));
            entry[value_at..][..4].copy_from_slice(&long(value));
        }
        self.decoder.seek_to_image(self.index).map_err(explain)
    }
}

/// ImageJ and tifffile may give only a stack's first page a directory, and describe the rest in words.
fn tells_of_stack(description: &str) -> bool {
    description.contains("\"truncated\": true")
        || description.lines().any(|line| line.strip_prefix("images=").is_some_and(|count| count != "1"))
}

/// The directories that are pictures of their own. A broken link ends the list.
fn pages(decoder: &mut Decoder<Cursor<Vec<u8>>>) -> Vec<usize> {
    let mut pages = Vec::new();
    let mut seen = HashSet::new();
    let mut next = decoder.ifd_pointer();
    while let Some(pointer) = next.filter(|pointer| seen.insert(pointer.0))
        && let Ok(directory) = decoder.read_directory(pointer)
    {
        let kind = decoder.read_directory_tags(&directory).find_tag_unsigned::<u32>(Tag::NewSubfileType);
        if kind.ok().flatten().unwrap_or(0) & PREVIEW_OR_MASK == 0 {
            pages.push(seen.len() - 1);
        }
        next = directory.next();
    }
    pages
}

pub(super) fn explain(cause: TiffError) -> Error {
    match cause {
        TiffError::UnsupportedError(TiffUnsupportedError::UnsupportedCompressionMethod(method)) => {
            let name = match method.to_u16() {
                33003 | 33005 | 34712 => "JPEG 2000".into(),
                34887 => "LERC".into(),
                34925 => "LZMA".into(),
                50002 | 52546 => "JPEG XL".into(),
                _ => format!("{method:?}"),
            };
            Format::Tiff.unsupported(format_args!("the compression {name}"))
        }
        TiffError::FormatError(TiffFormatError::InconsistentSizesEncountered) => {
            Format::Tiff.unsupported("strips or tiles that do not make one picture, as in a volume")
        }
        TiffError::UnsupportedError(kind) => Format::Tiff.unsupported(kind),
        TiffError::FormatError(TiffFormatError::UnknownPredictor(number)) => {
            Format::Tiff.unsupported(format_args!("the predictor number {number}"))
        }
        TiffError::IoError(cause) if cause.kind() == ErrorKind::OutOfMemory => cause.into(),
        TiffError::IntSizeError => Format::Tiff.unsupported(cause),
        _ => Format::Tiff.damaged(cause),
    }
}
