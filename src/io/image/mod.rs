//! PNG, JPEG, TIFF, EXR, PGM and PPM files.

mod common;
mod dynamic;
mod exr;
mod jpeg;
mod netpbm;
mod pixels;
mod png;
mod tiff;

use std::io::{Seek, Write};

use spg_abi::{Class, Number, Scalar};
use spg_runtime::{ErrorKind, Result};

pub use self::dynamic::{from_image, to_image};
use self::pixels::Pixels;
use super::array::{HostArray, Request};
use super::error::{invalid, refusal};
use super::format::Format;
use super::losses::Losses;
use super::source::Source;

pub(super) fn decode(format: Format, source: Source<'_>, request: &Request) -> Result<HostArray> {
    let mut bytes = source.whole("an image file")?;
    if matches!(format, Format::Pgm | Format::Ppm) {
        return netpbm::decode(format, &bytes, request);
    }
    let mut warnings = Vec::new();
    let pixels = match format {
        Format::Exr => exr::decode(&bytes, request.layer.as_deref(), &mut warnings),
        Format::Tiff => tiff::decode(std::mem::take(&mut bytes), request, &mut warnings),
        Format::Jpeg => jpeg::decode(&bytes),
        _ => png::decode(&bytes, &mut warnings),
    }?;
    drop(bytes);
    pixels.into_array(request, warnings)
}

/// An array that is an image, in the form that `request` asks of an image file.
pub fn convert_image(array: HostArray, request: &Request) -> Result<HostArray> {
    Pixels::of(array)?.into_array(request, Vec::new())
}

/// Writes the image, and says what the format could not keep.
pub(super) fn encode(format: Format, array: HostArray, file: &mut (impl Write + Seek)) -> Result<Losses> {
    let pixels = Pixels::of(array)?;
    let own = pixels.scalar;
    let stored = stored_as(format, own);
    let is_scaled = own.class() == Class::Float || pixels::is_normalised(own);
    let nans = if stored.class() == Class::Float { None } else { lost_nans(format, &pixels) };
    let pixels = match format {
        _ if is_scaled => pixels.with_scalar(stored),
        Format::Exr => pixels.converted(stored, |it, to| it.kept_as(to).filter(|kept| kept.to_f64() == it.to_f64())),
        _ => pixels.converted(stored, Number::kept_as),
    };
    let pixels = pixels.map_err(|cause| match cause.kind() {
        ErrorKind::OutOfMemory => cause,
        _ => refusal(format!("{format} cannot hold its `{}` values", own.name()), "save it as .npy or .tiff"),
    })?;
    let precision = match (format, own) {
        (Format::Jpeg, Scalar::Uchar | Scalar::Bool) => None,
        (Format::Jpeg, _) if is_scaled => {
            Some("JPEG keeps 8 bits, and of floats only 0..1; .exr, .tiff and .npy keep all")
        }
        (Format::Png, _) if own.class() == Class::Float => {
            Some("PNG keeps floats clamped to 0..1, in 16 bits; .exr, .tiff and .npy keep them exactly")
        }
        (Format::Pgm | Format::Ppm, _) if own.class() == Class::Float => {
            Some("PGM and PPM keep floats clamped to 0..1, in 16 bits; .exr, .tiff and .npy keep them exactly")
        }
        (Format::Exr, Scalar::Double) => Some("EXR keeps doubles as floats; .tiff and .npy keep them exactly"),
        _ => None,
    };
    match format {
        Format::Exr => exr::encode(&pixels, file),
        Format::Tiff => tiff::encode(&pixels, file).map_err(invalid),
        Format::Jpeg => jpeg::encode(pixels, file),
        Format::Pgm | Format::Ppm => netpbm::encode(format, pixels, file),
        _ => png::encode(pixels, file).map_err(invalid),
    }?;
    Ok(Losses { contents: nans, precision })
}

/// A warning of the NaNs that an integer format turns into zeros, where they would pass for black.
fn lost_nans(format: Format, pixels: &Pixels) -> Option<String> {
    let (scalar, size) = (Some(pixels.scalar).filter(|it| it.class() == Class::Float)?, pixels.scalar.size());
    let has_nan = |pixel: &[u8]| pixel.chunks_exact(size).any(|sample| Number::read(scalar, sample).to_f64().is_nan());
    let mut found = pixels.bytes.chunks_exact(pixels.pixel_size()).enumerate().filter(|(_, pixel)| has_nan(pixel));
    let (first, _) = found.next()?;
    let (x, y, count, all) =
        (first % pixels.width, first / pixels.width, 1 + found.count(), pixels.width * pixels.height);
    Some(format!(
        "{format} keeps a NaN as 0, and there is one in {count} of the {all} pixels, the first at x = {x}, y = {y} \
         (in the simulator, SPG_SIM_NAN=1 finds the line that makes it)"
    ))
}

/// The scalar in which `format` holds pixels of `own`.
fn stored_as(format: Format, own: Scalar) -> Scalar {
    match (format, own) {
        (Format::Exr, Scalar::Half | Scalar::Uint) => own,
        (Format::Exr, _) | (Format::Tiff, Scalar::Bfloat16) => Scalar::Float,
        (Format::Jpeg, _) | (_, Scalar::Bool | Scalar::Uchar) => Scalar::Uchar,
        (Format::Png | Format::Pgm | Format::Ppm, _) => Scalar::Ushort,
        _ => own,
    }
}
