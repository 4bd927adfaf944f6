//! Bytes that many host threads may touch at once.
//!
//! They are held as relaxed atomic words, so that a kernel's data race is never a race in the host.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{Error, ErrorKind, Result, address};

pub(crate) struct Storage {
    words: Box<[AtomicU32]>,
    len: usize,
    /// One bit for each byte that nothing has written. Absent until contents are first forgotten.
    unwritten: OnceLock<Box<[AtomicU32]>>,
}

/// A copy of part of a [`Storage`].
pub(crate) struct Snapshot {
    start: usize,
    /// Empty if all are zero, as those of a new resource are.
    words: Vec<u32>,
    unwritten: Vec<u32>,
    len: usize,
}

#[expect(unsafe_code, reason = "the standard library cannot allocate zeroed atomics fallibly")]
fn zeroed_words(count: usize) -> Result<Box<[AtomicU32]>> {
    let refusal = || {
        let bytes = count as u128 * 4;
        Error::new(ErrorKind::OutOfMemory, format!("the simulator cannot allocate {bytes} bytes of host memory"))
    };
    if count as u64 > address::MAX_OBJECT_BYTES / 4 {
        return Err(refusal());
    }
    // Zeroed memory from the allocator stays untouched until it is used, which filling it word by word would undo.
    let words = bytemuck::try_zeroed_slice_box::<u32>(count).map_err(|()| refusal())?;
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: `AtomicU32` has the size, alignment and valid values of `u32`, and the box is the only owner.
    Ok(unsafe { Box::from_raw(Box::into_raw(words) as *mut [AtomicU32]) })
}

/// Each word of a bitmap that `range` touches, with the bits of it that are in the range.
pub(crate) fn bit_spans(range: Range<usize>) -> impl Iterator<Item = (usize, u32)> {
    (range.start / 32..range.end.div_ceil(32)).map(move |word| {
        let (from, to) = (range.start.saturating_sub(word * 32), (range.end - word * 32).min(32));
        (word, ((1u64 << to) - (1u64 << from)) as u32)
    })
}

impl Storage {
    pub(crate) fn new(len: usize) -> Result<Self> {
        Ok(Self { words: zeroed_words(len.div_ceil(4))?, len, unwritten: OnceLock::new() })
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn words(&self) -> &[AtomicU32] {
        &self.words
    }

    pub(crate) fn range(&self, offset: usize, len: usize) -> Result<Range<usize>> {
        let end = offset.checked_add(len).filter(|&end| end <= self.len);
        let refusal = || Error::argument(format!("{len} bytes at offset {offset} do not fit in {} bytes", self.len));
        end.map(|end| offset..end).ok_or_else(refusal)
    }

    /// Reads 1 to 4 bytes at any alignment.
    #[inline]
    pub(crate) fn load(&self, offset: usize, size: usize) -> u32 {
        let shift = offset % 4 * 8;
        let mut value = self.words[offset / 4].load(Relaxed) >> shift;
        if offset % 4 + size > 4 {
            value |= self.words[offset / 4 + 1].load(Relaxed) << (32 - shift);
        }
        value & u32::MAX >> (32 - size * 8)
    }

    /// Writes 1 to 4 bytes at any alignment, without marking them as written.
    #[inline]
    pub(crate) fn store(&self, offset: usize, size: usize, value: u32) {
        if size == 4 && offset.is_multiple_of(4) {
            return self.words[offset / 4].store(value, Relaxed);
        }
        let shift = offset % 4 * 8;
        let (mask, value) = (((1u64 << (size * 8)) - 1) << shift, u64::from(value) << shift);
        self.merge(offset / 4, mask as u32, value as u32);
        if mask >> 32 != 0 {
            self.merge(offset / 4 + 1, (mask >> 32) as u32, (value >> 32) as u32);
        }
    }

    /// Stores values of one size. Neighbours within a word go in together, since each merge is an atomic operation.
    pub(crate) fn store_all(&self, values: impl Iterator<Item = (usize, u32)>, size: usize) {
        let (mut word, mut mask, mut bits) = (0, 0, 0);
        for (offset, value) in values {
            let (shift, is_split) = (offset % 4 * 8, offset % 4 + size > 4);
            if offset / 4 != word || is_split {
                self.merge(word, mask, bits);
                (word, mask) = (offset / 4, 0);
            }
            if is_split {
                self.store(offset, size, value);
            } else {
                let own = u32::MAX >> (32 - size * 8) << shift;
                (mask, bits) = (mask | own, bits & !own | value << shift & own);
            }
        }
        self.merge(word, mask, bits);
    }

    /// Another thread may be writing the other bytes of the word.
    fn merge(&self, word: usize, mask: u32, value: u32) {
        match mask {
            0 => {}
            u32::MAX => self.words[word].store(value, Relaxed),
            _ => drop(self.words[word].update(Relaxed, Relaxed, |old| old & !mask | value & mask)),
        }
    }

    pub(crate) fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let range = self.range(offset, bytes.len())?;
        let (head, rest) = bytes.split_at_mut((offset.wrapping_neg() % 4).min(range.len()));
        let (body, tail) = rest.as_chunks_mut::<4>();
        for (chunk, word) in body.iter_mut().zip(&self.words[offset.div_ceil(4)..]) {
            *chunk = word.load(Relaxed).to_le_bytes();
        }
        for (at, byte) in range.clone().zip(head).chain(range.rev().zip(tail.iter_mut().rev())) {
            *byte = self.load(at, 1) as u8;
        }
        Ok(())
    }

    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let range = self.range(offset, bytes.len())?;
        self.mark_written(range.clone());
        let (head, rest) = bytes.split_at((offset.wrapping_neg() % 4).min(range.len()));
        let (body, tail) = rest.as_chunks::<4>();
        for (chunk, word) in body.iter().zip(&self.words[offset.div_ceil(4)..]) {
            word.store(u32::from_le_bytes(*chunk), Relaxed);
        }
        for (at, &byte) in range.clone().zip(head).chain(range.rev().zip(tail.iter().rev())) {
            self.store(at, 1, byte.into());
        }
        Ok(())
    }

    pub(crate) fn fill(&self, range: Range<usize>, byte: u8) -> Result<()> {
        let range = self.range(range.start, range.len())?;
        let chunk = [byte; 4096];
        range.clone().step_by(chunk.len()).try_for_each(|at| self.write(at, &chunk[..chunk.len().min(range.end - at)]))
    }

    pub(crate) fn clear(&self) {
        self.words.iter().for_each(|word| word.store(0, Relaxed));
    }

    /// Copies a range that starts at a multiple of 32, as far as there is storage.
    pub(crate) fn snapshot(&self, Range { start, end }: Range<usize>) -> Snapshot {
        let copy = |words: &[AtomicU32]| words.iter().map(|word| word.load(Relaxed)).collect();
        let end = end.min(self.len);
        let words = &self.words[start / 4..end.div_ceil(4)];
        let is_zero = words.iter().all(|word| word.load(Relaxed) == 0);
        let unwritten = self.unwritten.get().map_or(&[][..], |bits| &bits[start / 32..end.div_ceil(32)]);
        Snapshot { start, len: words.len(), words: copy(if is_zero { &[] } else { words }), unwritten: copy(unwritten) }
    }

    pub(crate) fn restore(&self, Snapshot { start, words, unwritten, len }: &Snapshot) {
        let values = words.iter().chain(std::iter::repeat(&0));
        let bits = self.unwritten.get().into_iter().flatten().skip(start / 32).zip(unwritten);
        self.words[start / 4..][..*len]
            .iter()
            .zip(values)
            .chain(bits)
            .for_each(|(word, &old)| word.store(old, Relaxed));
    }

    pub(crate) fn forget(&self) -> Result<()> {
        if self.unwritten.get().is_none() {
            // Losing a race to set it leaves an equal bitmap in place.
            let _ = self.unwritten.set(zeroed_words(self.len.div_ceil(32))?);
        }
        self.unwritten.get().into_iter().flatten().for_each(|word| word.store(u32::MAX, Relaxed));
        Ok(())
    }

    /// Whether it is known which bytes have been written.
    pub(crate) fn is_tracked(&self) -> bool {
        self.unwritten.get().is_some()
    }

    pub(crate) fn mark_written(&self, range: Range<usize>) {
        let Some(unwritten) = self.unwritten.get() else { return };
        for (word, bits) in bit_spans(range) {
            unwritten[word].fetch_and(!bits, Relaxed);
        }
    }

    /// Among the items of `size` bytes in a range, the index of the first that is unwritten, and how many are.
    pub(crate) fn unwritten(&self, range: Range<usize>, size: usize) -> Option<(usize, usize)> {
        let unwritten = self.unwritten.get()?;
        if bit_spans(range.clone()).all(|(word, bits)| unwritten[word].load(Relaxed) & bits == 0) {
            return None;
        }
        let mut items = range.step_by(size).enumerate().filter(|&(_, at)| self.is_unwritten(at..at + size));
        Some((items.next()?.0, 1 + items.count()))
    }

    /// Whether no byte of the range has been written. One written byte is enough to pass, since compilers copy the
    /// padding of a struct along with its fields.
    pub(crate) fn is_unwritten(&self, range: Range<usize>) -> bool {
        let Some(unwritten) = self.unwritten.get() else { return false };
        bit_spans(range).all(|(word, bits)| unwritten[word].load(Relaxed) & bits == bits)
    }
}
