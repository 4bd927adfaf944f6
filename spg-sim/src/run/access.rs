//! Checked loads, stores and atomics.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::race::{Conflict, Touch};
use super::resources::{Region, RegionKind};
use super::{Context, Fault, Machine, Outcome, bytes, fault, first_lane};
use crate::program::{AddressSpace, Atomic, Location, Payload, Strength};
use crate::registers::{Lanes, Reg, lanes, mask_where, row};
use crate::storage::Storage;
use crate::{ErrorKind, address, names};

/// Storage is made of 32-bit words, so 64-bit atomics take turns.
static WIDE_ATOMICS: Mutex<()> = Mutex::new(());

/// What an instruction does at each of its addresses.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) space: AddressSpace,
    pub(super) strength: Strength,
    pub(super) size: usize,
    pub(super) reads: bool,
    pub(super) writes: bool,
}

impl Request {
    fn new(location: &Location, size: usize, reads: bool, writes: bool) -> Self {
        Self { space: location.space, strength: location.strength, size, reads, writes }
    }

    fn describe(self) -> String {
        let verb = match (self.reads, self.writes) {
            (true, true) => "atomic update",
            (false, true) => "write",
            _ => "read",
        };
        format!("{verb} of {}", bytes(self.size))
    }

    /// Why an access to the object at `base` is wrong, given that it is.
    #[cold]
    fn refusal(self, lane: usize, address: u64, base: u64, size: usize, object: String) -> Fault {
        let offset = address.wrapping_sub(base) as i64;
        let access = format!("{} at offset {offset} of {object}", self.describe());
        if offset < 0 || offset as u64 + self.size as u64 > size as u64 {
            return fault(lane, ErrorKind::OutOfBounds, format!("out-of-bounds {access}, which has {}", bytes(size)));
        }
        if !address.is_multiple_of(self.size as u64) {
            let advice = format!("the address must be a multiple of {}", self.size);
            return fault(
                lane,
                ErrorKind::Misaligned,
                format!("misaligned {access}, which has {}: {advice}", bytes(size)),
            );
        }
        fault(lane, ErrorKind::ReadOnly, format!("{access}, which has {} and is read-only", bytes(size)))
    }

    #[cold]
    fn stray(self, lane: usize, address: u64) -> Fault {
        let place = match address::window(address.wrapping_add(address::middle(0))) {
            0 => format!("at offset {} from a null pointer", address as i64),
            window if address::STACK_WINDOWS.contains(&window) && self.space != AddressSpace::Device => {
                "in the locals of a function that has returned".to_owned()
            }
            _ => format!("at {address:#x}, which is in nothing that the launch binds"),
        };
        fault(lane, ErrorKind::OutOfBounds, format!("out-of-bounds {} {place}", self.describe()))
    }

    #[cold]
    fn unwritten(self, lane: usize, offset: usize, object: String) -> Fault {
        fault(
            lane,
            ErrorKind::UnwrittenRead,
            format!("{} at offset {offset} of {object}, which nothing has written", self.describe()),
        )
    }
}

/// Where the lanes of a mask have been found to go.
enum Place<'a> {
    Storage { storage: &'a Storage, is_global: bool },
    Stack,
}

fn shared_region<'a>(context: &Context<'a>, storage: &'a Storage, address: u64) -> Option<Region<'a>> {
    let index = ((address.checked_sub(address::SHARED)? >> address::SHARED_WINDOW_BITS) as usize).checked_sub(1)?;
    let variable = context.program.shared.get(index)?;
    let (kind, size) = match index {
        0 => (RegionKind::DynamicShared, context.launch.shared_bytes as usize),
        _ => (RegionKind::Shared, variable.size),
    };
    let base = address::SHARED + address::shared_variable(index);
    Some(Region { name: variable.name.as_str().into(), kind, base, size, storage, start: variable.start })
}

/// What [`Machine::visit`] lends to its visitor.
struct Target<'a> {
    place: Place<'a>,
    mask: u32,
    offsets: &'a Lanes<usize>,
    columns: &'a mut super::transfer::Columns,
    stacks: &'a mut Lanes<super::stack::Stack>,
}

impl Machine<'_> {
    fn addresses(&self, location: &Location) -> Lanes<u64> {
        let (base, offset) = (self.registers.view::<u64>(location.base), location.offset as u64);
        if location.space == AddressSpace::Shared {
            return row(|lane| address::SHARED + u64::from(base(lane).wrapping_add(offset) as u32));
        }
        row(|lane| base(lane).wrapping_add(offset))
    }

    /// Checks the access of each lane in order, and visits the lanes in groups that go to the same object.
    fn visit(
        &mut self,
        request: Request,
        addresses: &Lanes<u64>,
        mut pending: u32,
        visitor: &mut dyn FnMut(Target<'_>),
    ) -> Outcome {
        let (context, Request { size, space, .. }) = (self.context, request);
        while pending != 0 {
            let (lane, address) = (first_lane(pending), addresses[first_lane(pending)]);
            let window = address::window(address);
            if address::STACK_WINDOWS.contains(&window) && matches!(space, AddressSpace::Generic | AddressSpace::Stack)
            {
                let mask =
                    pending & mask_where(|lane| address::STACK_WINDOWS.contains(&address::window(addresses[lane])));
                let mut offsets = [0; _];
                lanes(mask).try_for_each(|lane| {
                    self.check_stack(request, lane, addresses[lane]).map(|at| offsets[lane] = at)
                })?;
                visitor(Target {
                    place: Place::Stack,
                    mask,
                    offsets: &offsets,
                    columns: &mut self.worker.columns,
                    stacks: self.stacks,
                });
                pending &= !mask;
                continue;
            }
            let is_shared = window == address::window(address::SHARED);
            let region = match space {
                AddressSpace::Generic | AddressSpace::Shared if is_shared => {
                    shared_region(context, &self.block.shared, address).map(Cow::Owned)
                }
                AddressSpace::Generic | AddressSpace::Device => {
                    context.resources.region(address, size, request.writes).map(Cow::Borrowed)
                }
                _ => None,
            };
            let region = region.ok_or_else(|| request.stray(lane, address))?;
            let (base, spare, low_bits) =
                (region.base, (region.size as u64).wrapping_sub(size as u64), size as u64 - 1);
            // The sign bit is set for an offset that is negative, too large or misaligned.
            let flaw = |lane: usize| {
                let offset = addresses[lane].wrapping_sub(base);
                offset | spare.wrapping_sub(offset) | (addresses[lane] & low_bits).wrapping_neg()
            };
            let all_fit = (0..addresses.len()).fold(0, |all, lane| all | flaw(lane)) >> 63 == 0;
            let mask = if all_fit { pending } else { pending & mask_where(|lane| flaw(lane) >> 63 == 0) };
            if mask & 1 << lane == 0 || (request.writes && !region.is_writable()) {
                return Err(request.refusal(lane, address, base, region.size, region.describe()));
            }
            let offsets = row(|lane| (addresses[lane].wrapping_sub(base) as usize).wrapping_add(region.start));
            if context.launch.checks.strict {
                for lane in lanes(mask) {
                    let (range, offset) = (offsets[lane]..offsets[lane] + size, offsets[lane] - region.start);
                    let touch = Touch { thread: self.first_thread + lane, pc: self.pc, request };
                    let conflict = match self.block.shadow.as_mut().filter(|_| is_shared) {
                        Some(shadow) => shadow.touch(touch, range, |at| {
                            self.worker.columns.0[at / 4][lane].to_le_bytes()[at % 4]
                                == region.storage.load(offsets[lane] + at, 1) as u8
                        }),
                        None => (request.reads && region.storage.is_unwritten(range)).then_some(Conflict::Unwritten),
                    };
                    if let Some(conflict) = conflict {
                        return Err(report(context, request, conflict, lane, offset, &region));
                    }
                }
            }
            let place = Place::Storage { storage: region.storage, is_global: !is_shared };
            visitor(Target { place, mask, offsets: &offsets, columns: &mut self.worker.columns, stacks: self.stacks });
            pending &= !mask;
        }
        if let Some(shadow) = self.block.shadow.as_mut().filter(|_| request.strength != Strength::Plain) {
            lanes(self.registers.active)
                .for_each(|lane| shadow.synchronize_through_memory(self.first_thread + lane, request));
        }
        Ok(())
    }

    /// The offset in the lane's stack.
    #[inline]
    fn check_stack(&mut self, request: Request, lane: usize, address: u64) -> Outcome<usize> {
        let stack = &mut self.stacks[lane];
        let area = stack.area(address).ok_or_else(|| request.stray(lane, address))?;
        let object = || {
            let function = names::plain(&self.context.module.ptx.functions[area.function].name);
            format!("the {} of `{function}`", if area.holds_params { "parameter block" } else { "local memory" })
        };
        let offset = address.wrapping_sub(area.base);
        if offset.saturating_add(request.size as u64) > area.bytes.len() as u64
            || offset & (request.size as u64 - 1) != 0
        {
            return Err(request.refusal(lane, address, area.base, area.bytes.len(), object()));
        }
        let start = area.bytes.start + offset as usize;
        if let Some(written) = stack.written.get_mut(start..start + request.size) {
            if request.reads && !written.contains(&true) {
                return Err(request.unwritten(lane, offset as usize, object()));
            }
            if request.writes {
                written.fill(true);
            }
        }
        Ok(start)
    }

    /// Reads into the worker's columns.
    pub(super) fn read(&mut self, request: Request, addresses: &Lanes<u64>, mask: u32) -> Outcome {
        self.visit(request, addresses, mask, &mut |Target { place, mask, offsets, columns, stacks }| match place {
            Place::Storage { storage, .. } => columns.gather(storage, offsets, mask, request.size),
            Place::Stack => lanes(mask)
                .for_each(|lane| columns.set_lane_bytes(lane, &stacks[lane].bytes[offsets[lane]..][..request.size])),
        })
    }

    /// Writes from the worker's columns.
    fn write(&mut self, location: &Location, size: usize) -> Outcome {
        self.block.progressed |= location.space != AddressSpace::Stack;
        let (request, addresses) = (Request::new(location, size, false, true), self.addresses(location));
        self.visit(
            request,
            &addresses,
            self.registers.active,
            &mut |Target { place, mask, offsets, columns, stacks }| match place {
                Place::Storage { storage, .. } => columns.scatter(storage, offsets, mask, size),
                Place::Stack => lanes(mask)
                    .for_each(|lane| columns.lane_bytes(lane, &mut stacks[lane].bytes[offsets[lane]..][..size])),
            },
        )
    }

    pub(super) fn load(&mut self, location: &Location, payload: &Payload) -> Outcome {
        self.block.polled |= location.strength != Strength::Plain;
        self.read(
            Request::new(location, payload.size(), true, false),
            &self.addresses(location),
            self.registers.active,
        )?;
        self.worker.columns.unpack(payload, self.registers);
        Ok(())
    }

    pub(super) fn store(&mut self, location: &Location, payload: &Payload) -> Outcome {
        self.worker.columns.pack(payload, self.registers);
        self.write(location, payload.size())
    }

    pub(super) fn copy(&mut self, to: &Location, from: &Location, size: usize, valid: Reg) -> Outcome {
        let (active, valid, addresses) = (self.registers.active, *self.registers.row(valid.low), self.addresses(from));
        let whole = active & mask_where(|lane| valid[lane] as usize >= size);
        let mut parts = [[0; 16]; crate::registers::WARP];
        for lane in lanes(active & !whole) {
            for (at, byte) in parts[lane][..valid[lane] as usize].iter_mut().enumerate() {
                *byte = self.read_value(lane, addresses[lane].wrapping_add(at as u64), 1)? as u8;
            }
        }
        self.read(Request::new(from, size, true, false), &addresses, whole)?;
        lanes(active & !whole).for_each(|lane| self.worker.columns.set_lane_bytes(lane, &parts[lane][..size]));
        self.write(to, size)
    }

    /// Reads up to eight bytes at a generic address, for one lane.
    pub(super) fn read_value(&mut self, lane: usize, address: u64, size: usize) -> Outcome<u64> {
        let request =
            Request { space: AddressSpace::Generic, strength: Strength::Plain, size, reads: true, writes: false };
        self.read(request, &[address; _], 1 << lane)?;
        let [low, high, ..] = &self.worker.columns.0;
        Ok(u64::from(low[lane]) | if size == 8 { u64::from(high[lane]) << 32 } else { 0 })
    }

    pub(super) fn atomic(&mut self, location: &Location, atomic: &Atomic) -> Outcome {
        let (size, active, addresses) = (atomic.element_size, self.registers.active, self.addresses(location));
        let mut request = Request::new(location, size * atomic.elements.len(), true, true);
        self.block.polled |= atomic.is_read;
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
                        let (at, new);
                        at = target.offsets[lane];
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

#[cold]
fn report(
    context: &Context<'_>,
    request: Request,
    conflict: Conflict,
    lane: usize,
    offset: usize,
    region: &Region<'_>,
) -> Fault {
    let Conflict::Race { thread, pc, wrote } = conflict else {
        return request.unwritten(lane, offset, region.describe());
    };
    let (other, verb) = (context.thread_name(thread), if wrote { "wrote" } else { "read" });
    let (access, place) = (request.describe(), context.module.position([context.program.origins[pc as usize]]));
    let message = format!(
        "race: {access} at offset {offset} of {}, which {other} {verb} at {place} with no barrier between",
        region.describe()
    );
    fault(lane, ErrorKind::Race, message)
}
