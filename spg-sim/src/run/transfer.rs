//! Moves the bytes of a whole warp between storage and registers.

use std::sync::atomic::Ordering::Relaxed;

use crate::program::{MAX_ACCESS_BYTES, Payload};
use crate::registers::{Lanes, Reg, Registers, SINK, WARP, lanes, row};
use crate::storage::Storage;

/// The bytes that each lane moves: row `k` has every lane's `k`th word.
#[derive(Default)]
pub(super) struct Columns(pub(super) [Lanes<u32>; MAX_ACCESS_BYTES / 4]);

impl Payload {
    pub(crate) fn size(&self) -> usize {
        self.regs.len() * self.element_size
    }
}

fn are_whole_words(offsets: &Lanes<usize>, size: usize) -> bool {
    offsets.iter().fold(size, |all, offset| all | offset).is_multiple_of(4)
}

#[inline(always)]
fn for_lanes(mask: u32, visit: impl FnMut(usize)) {
    if mask == u32::MAX { (0..WARP).for_each(visit) } else { lanes(mask).for_each(visit) }
}

impl Columns {
    pub(super) fn clear(&mut self, size: usize) {
        self.0[..size.div_ceil(4)].fill([0; WARP]);
    }

    /// Reads `size` bytes for each lane of the mask.
    pub(super) fn gather(&mut self, storage: &Storage, offsets: &Lanes<usize>, mask: u32, size: usize) {
        let (words, is_simple) = (storage.words(), are_whole_words(offsets, size));
        for (index, column) in self.0[..size.div_ceil(4)].iter_mut().enumerate() {
            if is_simple {
                for_lanes(mask, |lane| column[lane] = words[offsets[lane] / 4 + index].load(Relaxed));
            } else {
                lanes(mask).for_each(|lane| column[lane] = storage.load(offsets[lane] + 4 * index, size.min(4)));
            }
        }
    }

    pub(super) fn scatter(&self, storage: &Storage, offsets: &Lanes<usize>, mask: u32, size: usize) {
        let (words, is_simple) = (storage.words(), are_whole_words(offsets, size));
        for (index, column) in self.0[..size.div_ceil(4)].iter().enumerate() {
            if is_simple {
                for_lanes(mask, |lane| words[offsets[lane] / 4 + index].store(column[lane], Relaxed));
            } else {
                storage.store_all(lanes(mask).map(|lane| (offsets[lane] + 4 * index, column[lane])), size.min(4));
            }
        }
        if storage.is_tracked() {
            lanes(mask).for_each(|lane| storage.mark_written(offsets[lane]..offsets[lane] + size));
        }
    }

    pub(super) fn scatter_lane(&self, storage: &Storage, offset: usize, lane: usize, size: usize) {
        let words = (offset..offset + size).step_by(4).zip(&self.0);
        words.for_each(|(at, column)| storage.store(at, size.min(4), column[lane]));
        storage.mark_written(offset..offset + size);
    }

    /// The element of up to four bytes at byte `at`, extended to a word.
    #[inline(always)]
    pub(super) fn element(&self, at: usize, size: usize, signed: bool) -> Lanes<u32> {
        let (words, spare) = (&self.0[at / 4], 32 - 8 * size as u32);
        let above = spare - at as u32 % 4 * 8;
        if signed {
            row(|lane| (words[lane].wrapping_shl(above) as i32).wrapping_shr(spare) as u32)
        } else {
            row(|lane| words[lane].wrapping_shl(above).wrapping_shr(spare))
        }
    }

    pub(super) fn unpack(&self, payload: &Payload, registers: &mut Registers) {
        let &Payload { element_size: size, signed, .. } = payload;
        for (index, &Reg { low, high }) in payload.regs.iter().enumerate().filter(|(_, reg)| reg.low != SINK) {
            let value = self.element(index * size, size.min(4), signed);
            registers.set_row(low, &value);
            if size == 8 {
                registers.set_row(high, &self.0[2 * index + 1]);
            } else if high != SINK {
                registers.set_row(high, &row(|lane| if signed { (value[lane] as i32 >> 31) as u32 } else { 0 }));
            }
        }
    }

    pub(super) fn pack(&mut self, payload: &Payload, registers: &Registers) {
        let size = payload.element_size;
        let keep = u32::MAX >> (32 - 8 * size.min(4));
        for (index, reg) in payload.regs.iter().enumerate() {
            let (word, shift, value) = (index * size / 4, (index * size % 4 * 8) as u32, registers.row(reg.low));
            let earlier = if shift == 0 { &[0; WARP] } else { &self.0[word] };
            self.0[word] = row(|lane| earlier[lane] | (value[lane] & keep).wrapping_shl(shift));
            if size == 8 {
                self.0[word + 1] = *registers.row(reg.high);
            }
        }
    }

    /// Up to four of one lane's bytes, from byte `at`.
    pub(super) fn part(&self, lane: usize, at: usize, size: usize) -> u32 {
        self.0[at / 4][lane] >> (at % 4 * 8) & u32::MAX >> (32 - 8 * size)
    }

    pub(super) fn lane_bytes(&self, lane: usize, bytes: &mut [u8]) {
        match bytes.as_chunks_mut::<4>() {
            ([], short) => short.copy_from_slice(&self.0[0][lane].to_le_bytes()[..short.len()]),
            (words, _) => words.iter_mut().zip(&self.0).for_each(|(word, column)| *word = column[lane].to_le_bytes()),
        }
    }

    pub(super) fn set_lane_bytes(&mut self, lane: usize, bytes: &[u8]) {
        match bytes.as_chunks::<4>() {
            ([], short) => self.0[0][lane] = super::stack::little_endian(short) as u32,
            (words, _) => {
                words.iter().zip(&mut self.0).for_each(|(word, column)| column[lane] = u32::from_le_bytes(*word))
            }
        }
    }
}
