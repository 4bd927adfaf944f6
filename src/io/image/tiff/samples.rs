//! A page's strips or tiles, put together as bands of numbers.

use std::ops::Range;

use spg_abi::{Class, Number, Scalar};
use spg_runtime::Result;
use tiff::decoder::ChunkType;
use tiff::tags::{CompressionMethod, SampleFormat, Tag};

use super::page::{Page, explain};
use crate::io::error::invalid;
use crate::io::format::Format;
use crate::io::image::pixels::{Pixels, check_size};
use crate::io::memory::{check_room, zeroed};

const SEPARATE_PLANES: u16 = 2;
const BLACK_IS_ZERO: u32 = 1;
const LOWEST_BIT_FIRST: u16 = 2;
const IMAGE_DEPTH: Tag = Tag::Unknown(32997);

/// Samples of fewer than 8 bits get a byte each, and keep their values.
pub(super) fn read(page: &mut Page) -> Result<Pixels> {
    let bits = usize::from(page.number(Tag::BitsPerSample, 1));
    let bands = usize::from(page.number(Tag::SamplesPerPixel, 1));
    let (width, height) = page.decoder.dimensions().map_err(explain)?;
    let mut pixels = Pixels::black(width as usize, height as usize, bands, scalar(page, bits)?)?;
    let bands_per_chunk = if is_planar(page) { 1 } else { bands };
    let is_jpeg = compression(page) == CompressionMethod::ModernJPEG;

    let (chunk_width, chunk_height) = page.decoder.chunk_dimensions();
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    let chunks = prepare_chunks(page)?;
    // Only of grey does the decoder give every sample as it is. It drops extra bands, and inverts floats.
    page.pretend(Tag::PhotometricInterpretation, BLACK_IS_ZERO)?;
    // It can fail to skip the padding of an LZW tile.
    page.pretend(Tag::ImageWidth, across * chunk_width)?;
    // A sparse file leaves out the chunks that hold only its number for "no data", which is zero unless stated.
    if let Ok(blank) = page.text(Tag::GdalNodata).trim().parse()
        && let Some(blank) = Number::Float(blank).kept_as(pixels.scalar).filter(|_| chunks.iter().any(Range::is_empty))
    {
        let mut samples = pixels.bytes.chunks_exact_mut(pixels.scalar.size());
        samples.try_for_each(|sample| blank.write(pixels.scalar, sample)).map_err(invalid)?;
    }
    for (index, _) in (0..).zip(chunks).filter(|(_, range)| !range.is_empty()) {
        let (_, rows) = page.decoder.chunk_data_dimensions(index);
        let row_size = (chunk_width as usize * bands_per_chunk * bits).div_ceil(8);
        let mut chunk = zeroed(row_size * rows as usize)?;
        if is_jpeg {
            check_room(4 * chunk.len())?;
        }
        page.decoder.read_chunk_bytes(index, &mut chunk).map_err(explain)?;

        let top = (index / across % down * chunk_height) as usize;
        let left = index % across * chunk_width;
        let plane = (index / across / down) as usize;
        let count = chunk_width.min(width - left) as usize * bands_per_chunk;
        let size = pixels.scalar.size();
        for (y, row) in (top..pixels.height).zip(chunk.chunks_exact(row_size)) {
            let target = &mut pixels.row_mut(y)[(left as usize * bands + plane) * size..];
            if bits >= 8 && bands_per_chunk == bands {
                target[..count * size].copy_from_slice(&row[..count * size]);
            } else {
                let targets = target.chunks_exact_mut(size).step_by(bands / bands_per_chunk);
                spread(row, bits, targets.take(count));
            }
        }
    }
    Ok(pixels)
}

fn spread<'a>(row: &[u8], bits: usize, targets: impl Iterator<Item = &'a mut [u8]>) {
    for (index, target) in targets.enumerate() {
        let (byte, bit) = (index * bits / 8, index * bits % 8);
        if bits < 8 {
            target[0] = (row[byte] << bit) >> (8 - bits);
        } else {
            target.copy_from_slice(&row[byte..][..bits / 8]);
        }
    }
}

/// Where each chunk is in the file. It mends or refuses what the decoder would misread.
fn prepare_chunks(page: &mut Page) -> Result<Vec<Range<usize>>> {
    if page.number(IMAGE_DEPTH, 1) > 1 {
        return Err(Format::Tiff.unsupported("a volume in one page"));
    }
    let (offsets, lengths) = match page.decoder.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => {
            let (width, height) = page.decoder.chunk_dimensions();
            check_size(width as usize, height as usize)?;
            (Tag::TileOffsets, Tag::TileByteCounts)
        }
    };
    let places = page.numbers::<usize>(offsets).into_iter().zip(page.numbers::<usize>(lengths));
    // Some writers give a length of 0 for a chunk that is there.
    let range = |(start, length): (usize, usize)| start..start.saturating_add(length.max(start.min(1)));
    let chunks: Vec<Range<usize>> = places.map(range).collect();
    if chunks.is_empty() {
        return Err(Format::Tiff.damaged("it does not say where its pixels are"));
    }
    let method = compression(page);
    let is_reversed = page.number(Tag::FillOrder, 1) == LOWEST_BIT_FIRST && method != CompressionMethod::ModernJPEG;
    for chunk in &chunks {
        let bytes = page.file().get_mut(chunk.clone()).unwrap_or_default();
        if is_reversed {
            bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        if method == CompressionMethod::LZW && matches!(bytes, [0, second, ..] if *second & 1 == 1) {
            return Err(Format::Tiff.unsupported("the LZW compression of TIFF 5"));
        }
    }
    Ok(chunks)
}

pub(super) fn is_planar(page: &mut Page) -> bool {
    page.number(Tag::PlanarConfiguration, 1) == SEPARATE_PLANES
}

pub(super) fn compression(page: &mut Page) -> CompressionMethod {
    CompressionMethod::from_u16_exhaustive(page.number(Tag::Compression, 1))
}

fn scalar(page: &mut Page, bits: usize) -> Result<Scalar> {
    let format = SampleFormat::from_u16_exhaustive(page.number(Tag::SampleFormat, 1));
    let size = if matches!(bits, 1 | 2 | 4) && format == SampleFormat::Uint { 8 } else { bits };
    let mut scalars = Scalar::ALL.into_iter().filter(|scalar| !matches!(scalar, Scalar::Bool | Scalar::Bfloat16));
    let found = scalars.find(|scalar| scalar.size() * 8 == size && sample_format(*scalar) == format);
    found.ok_or_else(|| match format {
        SampleFormat::Unknown(5 | 6) => Format::Tiff.unsupported("complex numbers"),
        _ => Format::Tiff.unsupported(format_args!("{bits}-bit samples of the format {format:?}")),
    })
}

pub(super) fn sample_format(scalar: Scalar) -> SampleFormat {
    match scalar.class() {
        Class::Float => SampleFormat::IEEEFP,
        Class::Signed => SampleFormat::Int,
        Class::Unsigned => SampleFormat::Uint,
    }
}
