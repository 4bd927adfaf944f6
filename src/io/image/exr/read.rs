//! One picture of an EXR file, placed in its display window.

use std::io::Cursor;

use exr::block::lines::LineRef;
use exr::block::reader::ChunksReader;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::Vec2;
use spg_abi::{Number, Scalar};
use spg_runtime::{Error, Result};

use super::layers::{self, Picture};
use crate::io::error::refusal;
use crate::io::format::Format;
use crate::io::image::pixels::{Pixels, check_size};
use crate::io::memory::check_room;

/// How many copies of a block a codec may hold at once.
pub(super) const BLOCK_COPIES: usize = 6;

pub(in crate::io::image) fn decode(bytes: &[u8], layer: Option<&str>, warnings: &mut Vec<String>) -> Result<Pixels> {
    let file = exr::block::read(Cursor::new(bytes), false);
    let file = file.map_err(|cause| newer_compression(bytes).unwrap_or_else(|| explain(cause)))?;
    let Picture { part, channels } = layers::choose(file.headers(), layer, warnings)?;
    let header = file.headers()[part].clone();
    let (data, display) = (header.data_window(), header.shared_attributes.display_window);
    check_size(data.size.width(), data.size.height())?;
    if !display.contains(data) {
        warnings.push("the pixels outside its display window are left out".into());
    }

    let mut scalars = channels.iter().flatten().map(|&channel| scalar_of(&header, channel));
    let scalar = scalars.next().filter(|first| scalars.all(|other| other == *first)).unwrap_or(Scalar::Float);
    let mut pixels = Pixels::black(display.size.width(), display.size.height(), channels.len(), scalar)?;
    let block = header.max_block_pixel_size().min(data.size);
    check_room(BLOCK_COPIES * block.area() * header.channels.bytes_per_pixel)?;

    let blocks = file.filter_chunks(true, |_, _, block| block.layer == part && block.level == Vec2(0, 0));
    for block in blocks.map_err(explain)?.sequential_decompressor(true) {
        for line in block.map_err(explain)?.lines(&header.channels) {
            if let Some(component) = channels.iter().position(|it| *it == Some(line.location.channel)) {
                place(line, &header, component, &mut pixels)?;
            }
        }
    }
    Ok(pixels)
}

/// Copies what the display window shows of a line of one channel.
fn place(line: LineRef<'_>, header: &Header, component: usize, pixels: &mut Pixels) -> Result<()> {
    let (data, display) = (header.data_window().position, header.shared_attributes.display_window.position);
    let left = line.location.position.x() as i64 + i64::from(data.x()) - i64::from(display.x());
    let y = line.location.position.y() as i64 + i64::from(data.y()) - i64::from(display.y());
    if !(0..pixels.height as i64).contains(&y) {
        return Ok(());
    }
    let (from, to) = (scalar_of(header, line.location.channel), pixels.scalar);
    let pixel_size = pixels.pixel_size();
    let samples = line.value.chunks_exact(from.size()).skip((-left).max(0) as usize);
    let targets = pixels.row_mut(y as usize).chunks_exact_mut(pixel_size).skip(left.max(0) as usize);
    for (sample, pixel) in samples.zip(targets) {
        let target = &mut pixel[component * to.size()..][..to.size()];
        if from == to {
            target.copy_from_slice(sample);
            continue;
        }
        let number = Number::read(from, sample).to_f64();
        if from == Scalar::Uint && f64::from(number as f32) != number {
            let cause = format!("it mixes floats with the integer {number}, which no float holds");
            return Err(refusal(cause, "read that channel alone, by choosing it as the layer"));
        }
        target.copy_from_slice(&(number as f32).to_le_bytes());
    }
    Ok(())
}

fn scalar_of(header: &Header, channel: usize) -> Scalar {
    match header.channels.list[channel].sample_type {
        SampleType::F16 => Scalar::Half,
        SampleType::F32 => Scalar::Float,
        SampleType::U32 => Scalar::Uint,
    }
}

/// The decoder skips an attribute whose value it does not know, and then takes it for missing.
fn newer_compression(bytes: &[u8]) -> Option<Error> {
    const ATTRIBUTE: &[u8] = b"compression\0compression\0\x01\0\0\0";
    let mut numbers = bytes.windows(ATTRIBUTE.len() + 1).filter_map(|it| it.strip_prefix(ATTRIBUTE)?.first());
    let name = match numbers.find(|number| **number >= 10)? {
        10 | 11 => "HTJ2K".into(),
        12 => "LJ2K".into(),
        13 => "ZSTD".into(),
        number => format!("number {number}"),
    };
    Some(Format::Exr.unsupported(format_args!("the compression {name}")))
}

fn explain(cause: exr::error::Error) -> Error {
    match cause {
        exr::error::Error::NotSupported(kind) => Format::Exr.unsupported(kind),
        _ => Format::Exr.damaged(cause),
    }
}
