//! Checked loads and stores.

use std::borrow::Cow;

use super::context::Context;
use super::fault::Outcome;
use super::machine::Machine;
use super::request::{Deed, Request};
use super::resources::{Region, RegionKind};
use super::stack::Stack;
use super::transfer::Columns;
use crate::program::{AddressSpace, Location, Payload, Strength};
use crate::registers::{Lanes, first_lane, lanes, mask_where, row};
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
    Some(Region {
        name: variable.name.as_str().into(),
        kind,
        base,
        size,
        storage,
        start: variable.start,
        writable: None,
    })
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
            let shared = is_shared.then(|| self.block.shared.clone());
            let region = match (space, &shared) {
                (AddressSpace::Generic | AddressSpace::Shared, Some(shared)) => {
                    shared_region(context, shared, address).map(Cow::Owned)
                }
                (AddressSpace::Generic | AddressSpace::Device, _) => {
                    context.resources.region(address, size, request.writes()).map(Cow::Borrowed)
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
            if mask & 1 << lane == 0 || (request.writes() && !region.is_writable()) {
                return Err(request.refusal(lane, address, base, region.size, region.describe()));
            }
            let offsets = row(|lane| (addresses[lane].wrapping_sub(base) as usize).wrapping_add(region.start));
            self.leave_trail(request, region.writable, &offsets, mask);
            if context.launch.checks.strict {
                self.check_strictly(request, &region, &offsets, mask)?;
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
            if request.reads() && !written.contains(&true) {
                return Err(request.unwritten(lane, offset as usize, object()));
            }
            if request.writes() {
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
    pub(super) fn write(&mut self, location: &Location, size: usize, deed: Deed) -> Outcome {
        self.block.progressed |= location.space != AddressSpace::Stack;
        let (request, addresses) = (Request::new(location, size, deed), self.addresses(location));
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

    pub(super) fn note_poll(&mut self, is_global: bool) {
        self.block.polled = true;
        let warp = self.warp();
        self.block.strict.iter_mut().for_each(|strict| strict.order.poll(warp, is_global));
    }

    pub(super) fn load(&mut self, location: &Location, payload: &Payload) -> Outcome {
        if location.strength != Strength::Plain {
            self.note_poll(location.may_be_global());
        }
        self.read(
            Request::new(location, payload.size(), Deed::Read),
            &self.addresses(location),
            self.registers.active,
        )?;
        self.worker.columns.unpack(payload, self.registers);
        Ok(())
    }

    pub(super) fn store(&mut self, location: &Location, payload: &Payload) -> Outcome {
        self.worker.columns.pack(payload, self.registers);
        self.write(location, payload.size(), Deed::Write)
    }

    /// Reads up to eight bytes at a generic address, for one lane.
    pub(super) fn read_value(&mut self, lane: usize, address: u64, size: usize) -> Outcome<u64> {
        let request = Request { space: AddressSpace::Generic, strength: Strength::Plain, size, deed: Deed::Read };
        self.read(request, &[address; _], 1 << lane)?;
        let [low, high, ..] = &self.worker.columns.0;
        Ok(u64::from(low[lane]) | if size == 8 { u64::from(high[lane]) << 32 } else { 0 })
    }
}
