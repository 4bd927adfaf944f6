//! The simulator's memory, and host transfers to and from it.

use parking_lot::Mutex;
use spg_abi::{Backing, Description};
use spg_sim::{Array, Format, Shape};

use super::gaps::Gaps;
use super::translate;
use crate::backend::cuda_texels::TexelFormat;
use crate::base::{Result, zeroed};
use crate::untyped::Region;

pub(super) enum Memory {
    Linear(spg_sim::Memory, Mutex<Gaps>),
    Array(Array),
}

impl Memory {
    pub(super) fn allocate(description: &Description) -> Result<Self> {
        // The limits keep every side of a texture far below 2³².
        let [width, y, z] = description.extent().map(|side| side as u32);
        let shape = match description.backing {
            Backing::Tex1D => Shape::D1 { width },
            Backing::Tex2D => Shape::D2 { width, height: y },
            Backing::Tex3D => Shape::D3 { width, height: y, depth: z },
            Backing::Layered1D => Shape::Layered1D { width, layers: y },
            Backing::Layered2D => Shape::Layered2D { width, height: y, layers: z },
            _ => {
                return spg_sim::Memory::new(description.stored_bytes().next_multiple_of(4))
                    .map(|memory| Self::Linear(memory, Mutex::default()))
                    .map_err(translate);
            }
        };
        Array::new(shape, format(description)).map(Self::Array).map_err(translate)
    }

    pub(super) fn forget(&self) -> Result<()> {
        match self {
            Self::Linear(memory, gaps) => {
                *gaps.lock() = Gaps::default();
                memory.forget()
            }
            Self::Array(array) => array.forget(),
        }
        .map_err(translate)
    }
}

pub(super) fn format(description: &Description) -> Format {
    let TexelFormat { simulator: channel, channels, .. } = TexelFormat::of(description);
    Format { channel, channels }
}

pub(super) fn write(to: &Region, bytes: &[u8]) -> Result<()> {
    let (size, stored_size) = (to.description.element.size(), to.description.stored_element_size());
    let mut padded = Vec::new();
    if size != stored_size {
        padded = zeroed(to.description.stored_bytes())?;
        let texels = padded.chunks_mut(stored_size).zip(bytes.chunks(size));
        texels.for_each(|(texel, given)| texel[..size].copy_from_slice(given));
    }
    let stored = if size == stored_size { bytes } else { &padded };
    match to.memory() {
        Memory::Linear(memory, _) => rows(to).try_for_each(|(offset, packed)| memory.write(offset, &stored[packed])),
        Memory::Array(array) => array.write(0, stored),
    }
    .map_err(translate)
}

pub(super) fn read(from: &Region, bytes: &mut [u8]) -> Result<()> {
    let read_stored = |stored: &mut [u8]| match from.memory() {
        Memory::Linear(memory, _) => {
            rows(from).try_for_each(|(offset, packed)| memory.read(offset, &mut stored[packed]))
        }
        Memory::Array(array) => array.read(0, stored),
    };
    let (size, stored_size) = (from.description.element.size(), from.description.stored_element_size());
    if size == stored_size {
        return read_stored(bytes).map_err(translate);
    }
    let mut padded = zeroed(from.description.stored_bytes())?;
    read_stored(&mut padded).map_err(translate)?;
    let texels = bytes.chunks_mut(size).zip(padded.chunks(stored_size));
    texels.for_each(|(wanted, texel)| wanted.copy_from_slice(&texel[..size]));
    Ok(())
}

pub(super) fn zero(region: &Region) -> Result<()> {
    match region.memory() {
        Memory::Linear(memory, _) => {
            rows(region).try_for_each(|(offset, packed)| memory.fill(offset..offset + packed.len(), 0))
        }
        Memory::Array(array) => array.fill(0..array.size(), 0),
    }
    .map_err(translate)
}

/// Each unbroken run of a buffer's bytes: where it starts in memory, and where it lies in packed data.
pub(super) fn rows(region: &Region) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    let count = if region.description.backing == Backing::Pitched { region.description.extent()[1] } else { 1 };
    let length = region.description.stored_bytes() / count;
    (0..count).map(move |row| (region.offset + row * region.pitch, row * length..(row + 1) * length))
}
