//! The ends of a copy.

use spg_abi::{Backing, Description};

use super::memory::{Buffer, Image, Memory};
use crate::untyped::Region;

/// One end of a copy.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Bytes(Bytes<'a>),
    Image(&'a Image, &'a Description),
}

/// `length` bytes of a buffer, in runs of `run` that start `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub(super) buffer: &'a Buffer,
    pub(super) offset: u64,
    pub(super) length: u64,
    pub(super) run: u64,
    pub(super) stride: u64,
    /// Whether the rest of the last word may be overwritten.
    owns_padding: bool,
}

impl<'a> From<&'a Region> for Place<'a> {
    fn from(region: &'a Region) -> Self {
        let description = &region.description;
        match region.memory() {
            Memory::Image(image) => Self::Image(image, description),
            Memory::Buffer(buffer) => {
                let bytes = Bytes::packed(buffer, region.offset as u64, description.bytes() as u64);
                let row = description.extent()[0] * description.element.size();
                Self::Bytes(if description.backing == Backing::Pitched {
                    bytes.spread(row, region.pitch)
                } else {
                    bytes
                })
            }
        }
    }
}

impl Place<'_> {
    /// Its packed size.
    pub(super) fn length(self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.length,
            Self::Image(_, description) => description.bytes() as u64,
        }
    }
}

impl<'a> Bytes<'a> {
    pub(super) fn packed(buffer: &'a Buffer, offset: u64, length: u64) -> Self {
        Self { buffer, offset, length, run: 1, stride: 1, owns_padding: offset + length == buffer.length }
    }

    /// The start of a buffer whose other contents do not matter.
    pub(super) fn front(buffer: &'a Buffer, length: u64) -> Self {
        Self { owns_padding: true, ..Self::packed(buffer, 0, length) }
    }

    fn spread(self, run: usize, stride: usize) -> Self {
        if run == stride { self } else { Self { run: run as u64, stride: stride as u64, ..self } }
    }

    /// The start of a buffer, laid out as the device holds these texels.
    pub(super) fn texels(buffer: &'a Buffer, description: &Description) -> Self {
        Self::front(buffer, description.bytes() as u64)
            .spread(description.element.size(), description.stored_element_size())
    }

    pub(super) fn starts_at_multiple_of(self, alignment: u64) -> bool {
        self.run == self.stride && self.offset.is_multiple_of(alignment)
    }

    /// Whether wgpu, which writes whole words, can write just these bytes.
    pub(super) fn is_whole_words(self) -> bool {
        self.starts_at_multiple_of(4) && (self.length.is_multiple_of(4) || self.owns_padding)
    }

    pub(super) fn holds_texels_of(self, description: &Description) -> bool {
        let size = description.element.size();
        size == description.stored_element_size() && self.starts_at_multiple_of(size as u64)
    }
}
