//! JPEG files.

use std::io::{Cursor, Write};

use image::codecs::jpeg::{JpegDecoder, JpegEncoder};
use image::{ExtendedColorType, ImageDecoder, ImageEncoder};
use spg_runtime::Result;

use super::common;
use super::pixels::{Pixels, check_size};
use crate::io::error::invalid;
use crate::io::format::Format;

const QUALITY: u8 = 95;
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;

pub(super) fn decode(bytes: &[u8]) -> Result<Pixels> {
    let segments = segments(bytes);
    if let Some(kind) = segments.iter().find_map(unsupported_kind) {
        return Err(Format::Jpeg.unsupported(kind));
    }
    let decoder = JpegDecoder::new(Cursor::new(bytes)).map_err(|cause| common::explain(Format::Jpeg, cause))?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    // The decoder would fill in what is missing with grey.
    if segments.last().is_none_or(|last| last.marker != END_OF_IMAGE) {
        return Err(Format::Jpeg.damaged("it ends before the image does"));
    }
    // Between scans it keeps 16 bits of every sample, of which CMYK has four.
    let scans = segments.iter().filter(|segment| segment.marker == START_OF_SCAN).count();
    common::read(Format::Jpeg, decoder, if scans > 1 { 3 } else { 0 })
}

struct Segment<'a> {
    marker: u8,
    /// The rest of the file, from the segment's contents on.
    contents: &'a [u8],
}

/// Those that tell how the first image is coded, up to its end.
fn segments(mut rest: &[u8]) -> Vec<Segment<'_>> {
    /// Far more than an encoder writes.
    const MAX_KEPT: usize = 1024;
    let mut segments = Vec::new();
    loop {
        rest = match rest {
            [0xFF, END_OF_IMAGE, contents @ ..] => {
                segments.push(Segment { marker: END_OF_IMAGE, contents });
                return segments;
            }
            // A segment is skipped whole, since it may hold a thumbnail with an end marker of its own.
            [0xFF, marker @ (0xC0..=0xCF | 0xDA..=0xFE), high, low, contents @ ..] => {
                if segments.len() < MAX_KEPT && !matches!(marker, 0xE0..=0xEF) {
                    segments.push(Segment { marker: *marker, contents });
                }
                rest.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..).unwrap_or_default()
            }
            [_, after @ ..] => after,
            [] => return segments,
        }
    }
}

/// What a frame's header announces, if the decoder would take it for damage.
fn unsupported_kind(segment: &Segment<'_>) -> Option<&'static str> {
    match (segment.marker, segment.contents) {
        (0xC0..=0xC2, [12, ..]) => Some("12-bit samples"),
        (0xC0..=0xC2, [_, 0, 0, ..]) => Some("a height that follows the pixels"),
        (0xC3, _) => Some("lossless coding"),
        (0xC5..=0xC7, _) => Some("hierarchical coding"),
        (0xC9..=0xCB | 0xCD..=0xCF, _) => Some("arithmetic coding"),
        (0xF7, _) => Some("JPEG-LS"),
        _ => None,
    }
}

pub(super) fn encode(pixels: Pixels, file: impl Write) -> Result<()> {
    let (channels, color) = if pixels.channels < 3 { (1, ExtendedColorType::L8) } else { (3, ExtendedColorType::Rgb8) };
    let Pixels { width, height, bytes, .. } = pixels.with_channels(channels)?;
    let encoder = JpegEncoder::new_with_quality(file, QUALITY);
    encoder.write_image(&bytes, width as u32, height as u32, color).map_err(invalid)
}
