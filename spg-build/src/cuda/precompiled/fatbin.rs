//! The container in which nvcc bundles cubins and PTX.

use std::io::Read;

const MAGIC: [u8; 4] = [0x50, 0xED, 0x55, 0xBA];
const PTX: usize = 1;
const CUBIN: usize = 2;
const LZ4: usize = 0x2000;
const ZSTD: usize = 0x8000;

/// The most that its images may unpack to together.
const MAX_UNPACKED_BYTES: usize = 1 << 30;

pub(super) struct Fatbin {
    pub(super) cubins: Vec<Vec<u8>>,
    /// That of the oldest architecture; empty if there is none.
    pub(super) ptx: Vec<u8>,
}

impl Fatbin {
    pub(super) fn starts(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC)
    }

    /// `None` unless it is whole and holds code.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut images = bytes.get(number(bytes, 6, 2)?..)?.get(..number(bytes, 8, 8)?)?;
        let (mut cubins, mut texts, mut room) = (Vec::new(), Vec::new(), MAX_UNPACKED_BYTES);
        while !images.is_empty() {
            let (header, rest) = images.split_at_checked(number(images, 4, 4)?)?;
            let (payload, rest) = rest.split_at_checked(number(header, 8, 8)?)?;
            room = room.checked_sub(number(header, 56, 8)?)?;
            match number(header, 0, 2)? {
                PTX => texts.push((number(header, 28, 4)?, unpack(header, payload)?)),
                CUBIN => cubins.push(unpack(header, payload)?),
                _ => {}
            }
            images = rest;
        }
        let ptx = texts.into_iter().min().map(|(_, text)| text).unwrap_or_default();
        (!cubins.is_empty() || !ptx.is_empty()).then_some(Self { cubins, ptx })
    }
}

fn unpack(header: &[u8], payload: &[u8]) -> Option<Vec<u8>> {
    let (packed, flags, size) =
        (payload.get(..number(header, 16, 4)?)?, number(header, 40, 4)?, number(header, 56, 8)?);
    if flags & LZ4 != 0 {
        // No LZ4 block grows more than this, so a false size allocates nothing.
        lz4_flex::block::decompress(packed, size.min(packed.len() * 255)).ok()
    } else if flags & ZSTD != 0 {
        let mut image = Vec::new();
        ruzstd::decoding::StreamingDecoder::new(packed).ok()?.take(size as u64).read_to_end(&mut image).ok()?;
        Some(image)
    } else {
        Some(payload.to_vec())
    }
}

/// The little-endian number of `size` bytes, up to eight, at `offset`.
pub(super) fn number(bytes: &[u8], offset: usize, size: usize) -> Option<usize> {
    let bytes = bytes.get(offset..)?.get(..size)?;
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)).try_into().ok()
}
