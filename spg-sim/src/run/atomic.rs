//! Atomic operations.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::access::Place;
use super::fault::Outcome;
use super::machine::Machine;
use super::request::{Deed, Request};
use crate::program::{Atomic, Location};
use crate::registers::{Lanes, lanes, row};
use crate::storage::Storage;

/// Storage is made of 32-bit words, so 64-bit atomics take turns.
static WIDE_ATOMICS: Mutex<()> = Mutex::new(());

impl Machine<'_> {
    pub(super) fn atomic(&mut self, location: &Location, atomic: &Atomic) -> Outcome {
        let (size, active, addresses) = (atomic.element_size, self.registers.active, self.addresses(location));
        let mut request = Request::new(location, size * atomic.elements.len(), Deed::Update(atomic.kind));
        if atomic.is_read {
            self.note_poll(location.may_be_global());
        }
        for (index, &[dest, operand, replacement]) in atomic.elements.iter().enumerate() {
            let [operands, replacements] = [operand, replacement].map(|reg| row(self.registers.view::<u64>(reg)));
            let (mut olds, mut changed) = (Lanes::default(), false);
            self.visit(
                request,
                &row(|lane| addresses[lane].wrapping_add((index * size) as u64)),
                active,
                &mut |target| {
                    let _turn = (size == 8).then(|| WIDE_ATOMICS.lock().unwrap_or_else(PoisonError::into_inner));
                    for lane in lanes(target.mask) {
                        let is_global = matches!(target.place, Place::Storage { is_global: true, .. });
                        let update = |old| {
                            (atomic.update)(old, operands[lane], replacements[lane], is_global)
                                & u64::MAX >> (64 - 8 * size)
                        };
                        let at = target.offsets[lane];
                        let new;
                        (olds[lane], new) = match target.place {
                            Place::Storage { storage, .. } => update_storage(storage, at, size, update),
                            Place::Stack => {
                                let bytes = &mut target.stacks[lane].bytes[at..at + size];
                                let old = super::stack::little_endian(bytes);
                                bytes.copy_from_slice(&update(old).to_le_bytes()[..size]);
                                (old, old)
                            }
                        };
                        changed |= new != olds[lane];
                    }
                },
            )?;
            lanes(active).for_each(|lane| self.registers.put(dest, lane, olds[lane]));
            self.block.progressed |= changed;
            request.size = size;
        }
        Ok(())
    }
}

/// Gives the old value and the new.
fn update_storage(storage: &Storage, at: usize, size: usize, update: impl Fn(u64) -> u64) -> (u64, u64) {
    storage.mark_written(at..at + size);
    if size == 8 {
        let old = u64::from(storage.load(at, 4)) | u64::from(storage.load(at + 4, 4)) << 32;
        let new = update(old);
        storage.store(at, 4, new as u32);
        storage.store(at + 4, 4, (new >> 32) as u32);
        return (old, new);
    }
    let (shift, keep, mut values) = (at % 4 * 8, u32::MAX >> (32 - 8 * size), (0, 0));
    storage.words()[at / 4].update(Relaxed, Relaxed, |word| {
        let old = u64::from(word >> shift & keep);
        values = (old, update(old));
        word & !(keep << shift) | (values.1 as u32) << shift
    });
    values
}
