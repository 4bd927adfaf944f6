//! TIFF, with samples of every scalar: depth maps and scientific cameras use more kinds than photos do.

use std::io::{Cursor, Seek, Write};

use spg_abi::{Class, Scalar};
use spg_runtime::{Error, Result};
use tiff::decoder::{Decoder, Limits};
use tiff::encoder::TiffEncoder;
use tiff::tags::{PhotometricInterpretation, SampleFormat, Tag};
use tiff::{ColorType, TiffError, TiffResult};

use super::common;
use super::pixels::Pixels;
use crate::io::error::{invalid, refusal};
use crate::io::format::Format;

const SEPARATE_PLANES: u16 = 2;
const UNASSOCIATED_ALPHA: u16 = 2;
const UNCOMPRESSED: u16 = 1;

pub(super) fn decode(bytes: &[u8]) -> Result<Pixels> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = bytes.len();
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits);
    let (channels, bits, is_luma_chroma) = match decoder.colortype().map_err(explain)? {
        ColorType::Gray(bits @ 8..) => (1, bits, false),
        ColorType::Multiband { bit_depth, num_samples: bands @ 2..=4 } => (bands.into(), bit_depth, false),
        ColorType::RGB(bits) => (3, bits, false),
        ColorType::RGBA(bits) => (4, bits, false),
        ColorType::YCbCr(8) => (3, 8, true),
        _ => return common::decode(Format::Tiff, bytes),
    };
    let (width, height) = decoder.dimensions().map_err(explain)?;
    let mut tag = |tag: Tag| decoder.find_tag_unsigned_vec::<u16>(tag).ok().flatten()?.first().copied();
    let (orientation, planes) = (tag(Tag::Orientation), tag(Tag::PlanarConfiguration));
    let format = tag(Tag::SampleFormat).unwrap_or(SampleFormat::Uint.to_u16());
    let fits = |it: &Scalar| *it != Scalar::Bool && it.size() * 8 == usize::from(bits) && sample_format(*it) == format;
    let scalar = Scalar::ALL.into_iter().find(fits).ok_or_else(|| unsupported(format_args!("{bits}-bit samples")))?;

    let mut pixels = Pixels::black(width as usize, height as usize, channels, scalar)?;
    decoder.read_image_bytes(&mut pixels.bytes).map_err(explain)?;
    if planes == Some(SEPARATE_PLANES) {
        pixels = interleave(&pixels)?;
    }
    if is_luma_chroma {
        pixels.bytes.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = to_rgb(*pixel));
    }
    pixels.upright(orientation.unwrap_or(1))
}

fn interleave(planes: &Pixels) -> Result<Pixels> {
    let mut pixels = Pixels::black(planes.width, planes.height, planes.channels, planes.scalar)?;
    let (size, count) = (planes.scalar.size(), planes.width * planes.height);
    for (index, sample) in planes.bytes.chunks_exact(size).enumerate() {
        pixels.bytes[(index % count * planes.channels + index / count) * size..][..size].copy_from_slice(sample);
    }
    Ok(pixels)
}

/// JPEG's full-range BT.601, which is also TIFF's default.
fn to_rgb([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let (luma, blue, red) = (f32::from(luma), f32::from(blue) - 128.0, f32::from(red) - 128.0);
    [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue].map(|it| it.round() as u8)
}

fn sample_format(scalar: Scalar) -> u16 {
    match scalar.class() {
        Class::Float => SampleFormat::IEEEFP,
        Class::Signed => SampleFormat::Int,
        Class::Unsigned => SampleFormat::Uint,
    }
    .to_u16()
}

fn explain(cause: TiffError) -> Error {
    match cause {
        TiffError::UnsupportedError(kind) => unsupported(kind),
        _ => Format::Tiff.damaged(cause),
    }
}

fn unsupported(kind: impl std::fmt::Display) -> Error {
    refusal(format!("spg cannot read this kind of TIFF file ({kind})"), "save it as grey, RGB or RGBA, or as PNG")
}

pub(super) fn encode(pixels: &Pixels, file: impl Write + Seek) -> Result<()> {
    write_one_strip(pixels, file).map_err(invalid)
}

fn write_one_strip(pixels: &Pixels, file: impl Write + Seek) -> TiffResult<()> {
    let colors =
        if pixels.channels < 3 { PhotometricInterpretation::BlackIsZero } else { PhotometricInterpretation::RGB };
    let each = |value: u16| vec![value; pixels.channels];
    let mut encoder = TiffEncoder::new(file)?;
    let mut image = encoder.image_directory()?;
    let strip = image.write_data(&pixels.bytes[..])?;
    image.write_tag(Tag::ImageWidth, pixels.width as u32)?;
    image.write_tag(Tag::ImageLength, pixels.height as u32)?;
    image.write_tag(Tag::BitsPerSample, &each(pixels.scalar.size() as u16 * 8)[..])?;
    image.write_tag(Tag::Compression, UNCOMPRESSED)?;
    image.write_tag(Tag::PhotometricInterpretation, colors.to_u16())?;
    image.write_tag(Tag::StripOffsets, u32::try_from(strip)?)?;
    image.write_tag(Tag::SamplesPerPixel, pixels.channels as u16)?;
    image.write_tag(Tag::RowsPerStrip, pixels.height as u32)?;
    image.write_tag(Tag::StripByteCounts, u32::try_from(pixels.bytes.len())?)?;
    image.write_tag(Tag::SampleFormat, &each(sample_format(pixels.scalar))[..])?;
    if pixels.channels.is_multiple_of(2) {
        image.write_tag(Tag::ExtraSamples, UNASSOCIATED_ALPHA)?;
    }
    image.finish()
}
