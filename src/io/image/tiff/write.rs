//! One page, in one strip without compression.

use std::io::{Seek, Write};

use tiff::TiffResult;
use tiff::encoder::TiffEncoder;
use tiff::tags::{PhotometricInterpretation, Tag};

use super::samples::sample_format;
use crate::io::image::pixels::Pixels;

const UNASSOCIATED_ALPHA: u16 = 2;
const UNCOMPRESSED: u16 = 1;

pub(in crate::io::image) fn encode(pixels: &Pixels, file: impl Write + Seek) -> TiffResult<()> {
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
    image.write_tag(Tag::SampleFormat, &each(sample_format(pixels.scalar).to_u16())[..])?;
    if pixels.channels.is_multiple_of(2) {
        image.write_tag(Tag::ExtraSamples, UNASSOCIATED_ALPHA)?;
    }
    image.finish()
}
