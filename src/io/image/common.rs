//! What PNG and JPEG share: the decoders of the image crate.

use image::{ColorType, ImageDecoder, ImageError};
use spg_abi::Scalar;
use spg_runtime::{Error, Result};

use super::pixels::Pixels;
use crate::io::format::Format;
use crate::io::memory::check_room;

/// `working_copies` is how many times the image's size the decoder takes for itself.
pub(super) fn read(format: Format, mut decoder: impl ImageDecoder, working_copies: usize) -> Result<Pixels> {
    let (width, height) = decoder.dimensions();
    let orientation = decoder.orientation().map_or(1, |orientation| orientation.to_exif());
    let mut pixels = black(width, height, decoder.color_type())?;
    check_room(working_copies * pixels.bytes.len())?;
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

pub(super) fn explain(format: Format, cause: ImageError) -> Error {
    match cause {
        ImageError::Unsupported(_) | ImageError::Limits(_) => format.unsupported(cause),
        ImageError::IoError(cause) if cause.kind() == std::io::ErrorKind::OutOfMemory => cause.into(),
        _ => format.damaged(cause),
    }
}
