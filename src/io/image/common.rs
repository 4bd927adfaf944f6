//! What the image crate reads and writes: PNG, JPEG, and the 1-bit and CMYK kinds of TIFF.

use std::io::{Cursor, Write};

use image::codecs::jpeg::{JpegDecoder, JpegEncoder};
use image::codecs::png::{PngDecoder, PngEncoder};
use image::codecs::tiff::TiffDecoder;
use image::{ColorType, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError};
use spg_abi::Scalar;
use spg_runtime::{Error, Result};

use super::pixels::{Pixels, check_size};
use crate::io::error::{invalid, refusal};
use crate::io::format::Format;

const JPEG_QUALITY: u8 = 95;

pub(super) fn decode(format: Format, bytes: &[u8]) -> Result<Pixels> {
    let file = Cursor::new(bytes);
    match format {
        Format::Png => {
            // The decoder sets aside a row as soon as it has seen the header.
            let side = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
            side(16).zip(side(20)).map_or(Ok(()), |(width, height)| check_size(width, height))?;
            read(format, PngDecoder::new(file))
        }
        Format::Jpeg => {
            let decoder = JpegDecoder::new(file).map_err(|cause| explain(format, cause))?;
            let (width, height) = decoder.dimensions();
            check_size(width as usize, height as usize)?;
            if !jpeg_is_complete(bytes) {
                return Err(format.damaged("it ends before the image does"));
            }
            read(format, Ok(decoder))
        }
        _ => read(format, TiffDecoder::new(file)),
    }
}

fn read(format: Format, decoder: Result<impl ImageDecoder, ImageError>) -> Result<Pixels> {
    let mut decoder = decoder.map_err(|cause| explain(format, cause))?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let orientation = decoder.orientation().map_or(1, |orientation| orientation.to_exif());
    let mut pixels = black(width, height, color)?;
    decoder.read_image(&mut pixels.bytes).map_err(|cause| explain(format, cause))?;
    pixels.upright(orientation.into())
}

pub(super) fn black(width: u32, height: u32, color: ColorType) -> Result<Pixels> {
    let scalar = match color.bytes_per_pixel() / color.channel_count() {
        1 => Scalar::Uchar,
        2 => Scalar::Ushort,
        _ => Scalar::Float,
    };
    Pixels::black(width as usize, height as usize, color.channel_count().into(), scalar)
}

fn explain(format: Format, cause: ImageError) -> Error {
    match cause {
        ImageError::Unsupported(_) | ImageError::Limits(_) => {
            refusal(format!("spg cannot read this kind of {format} file ({cause})"), "save it as an RGB or grey PNG")
        }
        _ => format.damaged(cause),
    }
}

/// Whether the end marker is there. The decoder would fill in what is missing with grey.
fn jpeg_is_complete(mut rest: &[u8]) -> bool {
    loop {
        rest = match rest {
            [0xFF, 0xD9, ..] => return true,
            // A segment is skipped whole, since it may hold a thumbnail with an end marker of its own.
            [0xFF, 0xC0..=0xCF | 0xDA..=0xFE, high, low, ..] => {
                rest.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..).unwrap_or_default()
            }
            [_, after @ ..] => after,
            [] => return false,
        }
    }
}

pub(super) fn encode(format: Format, pixels: Pixels, file: impl Write) -> Result<()> {
    use ExtendedColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
    let has_alpha = pixels.channels.is_multiple_of(2);
    let channels = pixels.channels - usize::from(has_alpha && format == Format::Jpeg);
    let Pixels { width, height, scalar, bytes, .. } = pixels.with_channels(channels)?;
    let color = [[L8, La8, Rgb8, Rgba8], [L16, La16, Rgb16, Rgba16]][scalar.size() - 1][channels - 1];
    let (width, height) = (width as u32, height as u32);
    match format {
        Format::Jpeg => JpegEncoder::new_with_quality(file, JPEG_QUALITY).write_image(&bytes, width, height, color),
        _ => PngEncoder::new(file).write_image(&bytes, width, height, color),
    }
    .map_err(invalid)
}
