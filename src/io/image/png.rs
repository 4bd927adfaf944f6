//! PNG files.

use std::io::{Cursor, Write};

use image::codecs::png::PngDecoder;
use png::{BitDepth, ColorType, Compression, Encoder, EncodingError, Filter};
use spg_runtime::Result;

use super::common;
use super::pixels::{Pixels, check_size};
use crate::io::format::Format;

const CHUNK_BYTES: usize = 1 << 18;

pub(super) fn decode(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Pixels> {
    if bytes.get(12..16) == Some(b"CgBI") {
        return Err(Format::Png.unsupported("Apple's CgBI variant"));
    }
    // The decoder sets aside a row as soon as it has seen the header.
    let side = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    side(16).zip(side(20)).map_or(Ok(()), |(width, height)| check_size(width, height))?;
    let decoder = PngDecoder::new(Cursor::new(bytes)).map_err(|cause| common::explain(Format::Png, cause))?;
    if decoder.is_apng().unwrap_or(false) {
        warnings.push("only the first picture of its animation is read; save each frame as a file".into());
    }
    common::read(Format::Png, decoder, 0)
}

/// Writes as it compresses, where the image crate would hold the whole file in memory.
pub(super) fn encode(mut pixels: Pixels, file: impl Write) -> Result<(), EncodingError> {
    let colors = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    let mut encoder = Encoder::new(file, pixels.width as u32, pixels.height as u32);
    encoder.set_color(colors[pixels.channels - 1]);
    encoder.set_compression(Compression::Fast);
    encoder.set_filter(Filter::Adaptive);
    if pixels.scalar.size() == 2 {
        encoder.set_depth(BitDepth::Sixteen);
        pixels.bytes.chunks_exact_mut(2).for_each(<[u8]>::reverse);
    }
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(CHUNK_BYTES)?;
    rows.write_all(&pixels.bytes)?;
    rows.finish()?;
    writer.finish()
}
