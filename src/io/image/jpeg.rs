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

pub(super) fn decode(bytes: &[u8]) -> Result<Pixels> {
    let scans = count_scans(bytes)?;
    let decoder = JpegDecoder::new(Cursor::new(bytes)).map_err(|cause| common::explain(Format::Jpeg, cause))?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    // The decoder would fill in what is missing with grey.
    let scans = scans.ok_or_else(|| Format::Jpeg.damaged("it ends before the image does"))?;
    // Between scans it keeps 16 bits of every sample, of which CMYK has four.
    common::read(Format::Jpeg, decoder, if scans > 1 { 3 } else { 0 })
}

/// `None` if the first image has no end. It refuses the codings that the decoder would take for damage.
fn count_scans(mut rest: &[u8]) -> Result<Option<usize>> {
    const END_OF_IMAGE: u8 = 0xD9;
    const START_OF_SCAN: u8 = 0xDA;
    let unsupported = |coding| Err(Format::Jpeg.unsupported(coding));
    let mut scans = 0;
    loop {
        rest = match rest {
            [0xFF, END_OF_IMAGE, ..] => return Ok(Some(scans)),
            [0xFF, 0xC0..=0xC2, _, _, 12, ..] => return unsupported("12-bit samples"),
            [0xFF, 0xC0..=0xC2, _, _, _, 0, 0, ..] => return unsupported("a height that follows the pixels"),
            [0xFF, 0xC3, ..] => return unsupported("lossless coding"),
            [0xFF, 0xC5..=0xC7, ..] => return unsupported("hierarchical coding"),
            [0xFF, 0xC9..=0xCB | 0xCD..=0xCF, ..] => return unsupported("arithmetic coding"),
            [0xFF, 0xF7, ..] => return unsupported("JPEG-LS"),
            // A segment is skipped whole, since it may hold a thumbnail with an end marker of its own.
            [0xFF, marker @ (0xC0..=0xCF | 0xDA..=0xFE), high, low, ..] => {
                scans += usize::from(*marker == START_OF_SCAN);
                rest.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..).unwrap_or_default()
            }
            [_, after @ ..] => after,
            [] => return Ok(None),
        }
    }
}

pub(super) fn encode(pixels: Pixels, file: impl Write) -> Result<()> {
    let (channels, color) = if pixels.channels < 3 { (1, ExtendedColorType::L8) } else { (3, ExtendedColorType::Rgb8) };
    let Pixels { width, height, bytes, .. } = pixels.with_channels(channels)?;
    let encoder = JpegEncoder::new_with_quality(file, QUALITY);
    encoder.write_image(&bytes, width as u32, height as u32, color).map_err(invalid)
}
