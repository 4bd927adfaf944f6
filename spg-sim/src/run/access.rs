//! Checked loads and stores.

use std::borrow::Cow;

use super::context::Context;
use super::fault::Outcome;
use super::machine::Machine;
use super::race::{Conflict, Touch, report};
use super::request::Request;
use super::resources::{Region, RegionKind};
use super::stack::Stack;
use super::transfer::Columns;
use crate::program::{AddressSpace, Location, Payload, Strength};
use crate::registers::{Lanes, Reg, WARP, first_lane, lanes, mask_where, row};
use crate::storage::Storage;
use crate::{address, names};

/// Where the lanes of a mask have been found to go.
pub(super) enum Place<'a> {
    Storage { storage: &'a Storage, is_global: bool },
    Stack,
}

fn shared_region<'a>(context: &Context<'a>, storage: &'a Storage, address: u64) -> Option<Region<'a>> {
    let index = ((address.checked_sub(address::SHARED)? >> address::SHARED_WINDOW_BITS) as usize).checked_sub(1)?;
    let variable = context.program.shared.get(index)?;
    let (kind, size) = match index {
        0 => (RegionKind::DynamicShared, context.launch.shared_bytes as usize),
        _ if variable.is_reserved => (RegionKind::Reserved, variable.size),
        _ => (RegionKind::Shared, variable.size),
    };
    let base = address::SHARED + address::shared_variable(index);
    Some(Region { name: variable.name.as_str().into(), kind, base, size, storage, start: variable.start })
}

/// What [`Machine::visit`] lends to its visitor.
pub(super) struct Target<'a> {
    pub(super) place: Place<'a>,
    pub(super) mask: u32,
    pub(super) offsets: &'a Lanes<usize>,
    columns: &'a mut Columns,
    pub(super) stacks: &'a mut Lanes<Stack>,
}

impl Machine<'_> {
    pub(super) fn addresses(&self, location: &Location) -> Lanes<u64> {
        let (base, offset) = (self.registers.view::<u64>(location.base), location.offset as u64);
        if location.space == AddressSpace::Shared {
            return row(|lane| address::SHARED + u64::from(base(lane).wrapping_add(offset) as u32));
        }
        row(|lane| base(lane).wrapping_add(offset))
    }

    /// Checks the access of each lane in order, and visits the lanes in groups that go to the same object.
    pub(super) fn visit(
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
            if context.launch.checks.strict && region.kind != RegionKind::Reserved {
                for lane in lanes(mask) {
                    let (range, offset) = (offsets[lane]..offsets[lane] + size, offsets[lane] - region.start);
                    let touch = Touch { thread: self.first_thread + lane, pc: self.pc, request };
                    let conflict = match self.block.shadow.as_mut().filter(|_| is_shared) {
                        Some(shadow) => {
                            shadow.touch(touch, range, |at| self.worker.columns.0[at / 4][lane].to_le_bytes()[at % 4])
                        }
                        None => (request.reads && region.storage.is_unwritten(range)).then_some(Conflict::Unwritten),
                    };
                    let fault = |conflict| report(context, request, conflict, lane, offset, &region);
                    match conflict {
                        // CUB reads past what it has written on purpose, and drops the value.
                        Some(Conflict::Unwritten) if is_shared && context.is_in_cub(self.pc) => {}
                        Some(Conflict::Unwritten) if is_shared => {
                            let first = || (self.first_thread + lane, self.pc, fault(Conflict::Unwritten).error);
                            self.block.unwritten_read.get_or_insert_with(first);
                        }
                        Some(conflict) => return Err(fault(conflict)),
                        None => {}
                    }
                }
            }
            let place = Place::Storage { storage: region.storage, is_global: !is_shared };
            visitor(Target { place, mask, offsets: &offsets, columns: &mut self.worker.columns, stacks: self.stacks });
            pending &= !mask;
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

    pub(super) fn note_poll(&mut self) {
        self.block.polled = true;
        self.block.shadow.iter_mut().for_each(|shadow| shadow.acquire(self.first_thread));
    }

    pub(super) fn load(&mut self, location: &Location, payload: &Payload) -> Outcome {
        if location.strength != Strength::Plain {
            self.note_poll();
        }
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
        let mut parts = [[0; 16]; WARP];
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
}
