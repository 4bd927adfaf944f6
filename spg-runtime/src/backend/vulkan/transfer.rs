//! Copies between any two backings.

use spg_abi::Description;
use wgpu::{Extent3d, Origin3d, TexelCopyBufferInfo, TexelCopyBufferLayout, TexelCopyTextureInfo};

use super::format::Geometry;
use super::memory::{Image, padded};
use super::place::{Bytes, Place};
use super::recording::Recording;
use crate::base::Result;

impl Recording<'_> {
    /// Fills a place from packed bytes, which the caller may reuse at once.
    pub(super) fn upload(&mut self, bytes: &[u8], to: Place<'_>) -> Result<()> {
        let (host, offset) = self.stage(bytes)?;
        let copied = self.copy(Place::Bytes(Bytes::packed(&host.buffer, offset, bytes.len() as u64)), to);
        self.staging.push(host);
        copied
    }

    /// Copies between places of the same packed size that do not overlap.
    pub(super) fn copy(&mut self, from: Place<'_>, to: Place<'_>) -> Result<()> {
        match (from, to) {
            _ if to.length() == 0 => {}
            (Place::Bytes(from), Place::Bytes(to)) => self.copy_bytes(from, to)?,
            (Place::Bytes(from), Place::Image(image, description)) if from.holds_texels_of(description) => {
                self.copy_to_image(from, image, description);
            }
            (Place::Image(image, description), Place::Bytes(to)) if to.holds_texels_of(description) => {
                self.copy_from_image(image, description, to);
            }
            (Place::Image(from, source), Place::Image(to, target))
                if from.format == to.format && Geometry::of(source) == Geometry::of(target) =>
            {
                self.encoder().copy_texture_to_texture(from.raw.as_image_copy(), to.raw.as_image_copy(), to.raw.size());
            }
            (Place::Image(_, description), _) | (_, Place::Image(_, description)) => {
                self.copy_in_two_steps(from, to, description)?
            }
        }
        Ok(())
    }

    pub(super) fn zero(&mut self, place: Place<'_>) -> Result<()> {
        match place {
            _ if place.length() == 0 => {}
            Place::Image(image, _) => self.encoder().clear_texture(&image.raw, &Default::default()),
            Place::Bytes(to) if to.is_whole_words() => {
                self.encoder().clear_buffer(&to.buffer.raw, to.offset, Some(padded(to.length)));
            }
            Place::Bytes(to) => {
                let scratch = self.scratch(to.length);
                let zeros = Bytes::front(&scratch, to.length);
                self.zero(Place::Bytes(zeros))?;
                self.copy_bytes(zeros, to)?;
            }
        }
        Ok(())
    }

    /// Goes through a buffer that is laid out like the texture.
    fn copy_in_two_steps(&mut self, from: Place<'_>, to: Place<'_>, texture: &Description) -> Result<()> {
        let stored = (texture.count() * texture.stored_element_size()) as u64;
        let scratch = self.scratch(stored);
        let between = Bytes::texels(&scratch, texture);
        match from {
            Place::Image(image, description) => self.copy_from_image(image, description, between),
            Place::Bytes(from) => {
                // The channel that pads three to four reads as zero.
                self.zero(Place::Bytes(Bytes::front(&scratch, stored)))?;
                self.copy_bytes(from, between)?;
            }
        }
        match to {
            Place::Image(image, description) => self.copy_to_image(between, image, description),
            Place::Bytes(to) => self.copy_bytes(between, to)?,
        }
        Ok(())
    }

    fn copy_to_image(&mut self, from: Bytes<'_>, to: &Image, description: &Description) {
        for (texture, buffer, size) in pieces(to, description, from) {
            self.encoder().copy_buffer_to_texture(buffer, texture, size);
        }
    }

    fn copy_from_image(&mut self, from: &Image, description: &Description, to: Bytes<'_>) {
        for (texture, buffer, size) in pieces(from, description, to) {
            self.encoder().copy_texture_to_buffer(texture, buffer, size);
        }
    }

    fn copy_bytes(&mut self, from: Bytes<'_>, to: Bytes<'_>) -> Result<()> {
        if from.buffer.raw == to.buffer.raw {
            let scratch = self.scratch(to.length);
            let between = Bytes::front(&scratch, to.length);
            return self.copy_bytes(from, between).and_then(|()| self.copy_bytes(between, to));
        }
        if !(from.starts_at_multiple_of(4) && to.is_whole_words()) {
            return self.repack(from, to);
        }
        self.encoder().copy_buffer_to_buffer(
            &from.buffer.raw,
            from.offset,
            &to.buffer.raw,
            to.offset,
            padded(to.length),
        );
        Ok(())
    }
}

/// The boxes in which a texture is copied: one, but for a typed buffer's last row, which may be short.
fn pieces<'a>(
    image: &'a Image,
    description: &Description,
    bytes: Bytes<'a>,
) -> impl Iterator<Item = (TexelCopyTextureInfo<'a>, TexelCopyBufferInfo<'a>, Extent3d)> + use<'a> {
    let whole = image.raw.size();
    let row = whole.width * description.stored_element_size() as u32;
    let rest = (description.count() % whole.width as usize) as u32;
    let full_rows = whole.height - u32::from(rest > 0);
    let short_row = (rest > 0).then_some((full_rows, Extent3d { width: rest, ..Extent3d::default() }));
    [(0, Extent3d { height: full_rows, ..whole })].into_iter().chain(short_row).map(move |(y, size)| {
        let texture = TexelCopyTextureInfo { origin: Origin3d { x: 0, y, z: 0 }, ..image.raw.as_image_copy() };
        let offset = bytes.offset + u64::from(y) * u64::from(row);
        let layout = TexelCopyBufferLayout { offset, bytes_per_row: Some(row), rows_per_image: Some(size.height) };
        (texture, TexelCopyBufferInfo { buffer: &bytes.buffer.raw, layout }, size)
    })
}
