//! An array of height × width × 2, such as optical flow. tifffile stores each of its rows as a page or a plane.

use spg_runtime::Result;
use tiff::tags::Tag;

use super::page::Page;
use super::samples;
use crate::io::format::Format;
use crate::io::image::pixels::Pixels;

/// The array's height, if the file is one.
pub(super) fn height(page: &mut Page) -> Option<usize> {
    let (2, width) = page.decoder.dimensions().ok()? else { return None };
    let planes = page.number(Tag::SamplesPerPixel, 1);
    let height = page.count() * usize::from(planes);
    let is_stacked = planes == 1 || samples::is_planar(page);
    let shape = format!("{{\"shape\": [{height}, {width}, 2]");
    (is_stacked && page.text(Tag::ImageDescription).starts_with(&shape)).then_some(height)
}

pub(super) fn read(page: &mut Page, height: usize) -> Result<Pixels> {
    let first = samples::read(page)?;
    let mut pixels = Pixels::black(first.height, height, 2, first.scalar)?;
    let size = first.scalar.size();
    for y in (0..height).step_by(first.channels) {
        page.turn_to(y / first.channels)?;
        let planes = if y == 0 { &first } else { &samples::read(page)? };
        if (planes.scalar, planes.bytes.len()) != (first.scalar, first.bytes.len()) {
            return Err(Format::Tiff.unsupported("an array whose pages differ"));
        }
        for (index, sample) in planes.bytes.chunks_exact(size).enumerate() {
            let (place, plane) = (index / first.channels, index % first.channels);
            pixels.row_mut(y + plane)[place * size..][..size].copy_from_slice(sample);
        }
    }
    Ok(pixels)
}
