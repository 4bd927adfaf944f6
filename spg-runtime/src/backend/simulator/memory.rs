//! The simulator's memory, and host transfers to and from it.

use spg_abi::{Backing, Description, Scalar};
use spg_sim::{Array, Channel, Format, Shape};

use super::translate;
use crate::base::Result;
use crate::untyped::Region;

pub(super) enum Memory {
    Linear(spg_sim::Memory),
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
            _ => return spg_sim::Memory::new(description.bytes()).map(Self::Linear).map_err(translate),
        };
        Array::new(shape, format(description)).map(Self::Array).map_err(translate)
    }

    pub(super) fn forget(&self) -> Result<()> {
        match self {
            Self::Linear(memory) => memory.forget(),
            Self::Array(array) => array.forget(),
        }
        .map_err(translate)
    }
}

pub(super) fn format(description: &Description) -> Format {
    let dtype = description.element.dtype().expect("the core checks that a texel is a dtype");
    let channel = match dtype.scalar() {
        Scalar::Bool | Scalar::Uchar => Channel::U8,
        Scalar::Char => Channel::I8,
        Scalar::Ushort => Channel::U16,
        Scalar::Short => Channel::I16,
        Scalar::Uint => Channel::U32,
        Scalar::Int => Channel::I32,
        Scalar::Half => Channel::F16,
        _ => Channel::F32,
    };
    Format { channel, channels: dtype.texel_channels().expect("the core checks that a texel has a format") as u32 }
}

pub(super) fn write(to: &Region, bytes: &[u8]) -> Result<()> {
    let (size, stored_size) = (to.description.element.size(), to.description.stored_element_size());
    match to.memory() {
        Memory::Linear(memory) => rows(to).try_for_each(|(offset, packed)| memory.write(offset, &bytes[packed])),
        Memory::Array(array) if size == stored_size => array.write(0, bytes),
        Memory::Array(array) => {
            let mut padded = vec![0; array.size()];
            padded
                .chunks_mut(stored_size)
                .zip(bytes.chunks(size))
                .for_each(|(texel, given)| texel[..size].copy_from_slice(given));
            array.write(0, &padded)
        }
    }
    .map_err(translate)
}

pub(super) fn read(from: &Region, bytes: &mut [u8]) -> Result<()> {
    let (size, stored_size) = (from.description.element.size(), from.description.stored_element_size());
    match from.memory() {
        Memory::Linear(memory) => rows(from).try_for_each(|(offset, packed)| memory.read(offset, &mut bytes[packed])),
        Memory::Array(array) if size == stored_size => array.read(0, bytes),
        Memory::Array(array) => {
            let mut padded = vec![0; array.size()];
            array.read(0, &mut padded).map(|()| {
                bytes
                    .chunks_mut(size)
                    .zip(padded.chunks(stored_size))
                    .for_each(|(wanted, texel)| wanted.copy_from_slice(&texel[..size]));
            })
        }
    }
    .map_err(translate)
}

pub(super) fn zero(region: &Region) -> Result<()> {
    match region.memory() {
        Memory::Linear(memory) => {
            rows(region).try_for_each(|(offset, packed)| memory.fill(offset..offset + packed.len(), 0))
        }
        Memory::Array(array) => array.fill(0..array.size(), 0),
    }
    .map_err(translate)
}

/// Each unbroken run of a buffer's bytes: where it starts in memory, and where it lies in packed data.
fn rows(region: &Region) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    let count = if region.description.backing == Backing::Pitched { region.description.extent()[1] } else { 1 };
    let length = region.description.bytes() / count;
    (0..count).map(move |row| (region.offset + row * region.pitch, row * length..(row + 1) * length))
}
