//! `cp.async`. Its bytes arrive at once, and strict mode remembers when they would have.

use super::fault::Outcome;
use super::history::{Stamp, Trace};
use super::machine::Machine;
use super::order::{Moment, Time};
use super::request::{Deed, Request};
use crate::program::Location;
use crate::registers::{Reg, WARP, lanes, mask_where};

/// One thread's groups of copies.
#[derive(Clone, Default)]
pub(super) struct Groups {
    pub(super) committed: u32,
    /// For each wait that ended any, how many groups had then ended, and when.
    waits: Vec<(u32, Time)>,
}

impl Groups {
    /// A copy as the plain write that it amounts to, once it has been waited for.
    pub(super) fn finished(&self, copy: Stamp) -> Option<Stamp> {
        let &(_, time) = self.waits.get(self.waits.partition_point(|&(ended, _)| ended <= copy.moment.time))?;
        Some(Stamp { moment: Moment { time, ..copy.moment }, trace: Trace::Changed, ..copy })
    }
}

impl Machine<'_> {
    pub(super) fn copy(&mut self, to: &Location, from: &Location, size: usize, valid: Reg) -> Outcome {
        let (active, valid, addresses) = (self.registers.active, *self.registers.row(valid.low), self.addresses(from));
        let whole = active & mask_where(|lane| valid[lane] as usize >= size);
        let mut parts = [[0; 16]; WARP];
        for lane in lanes(active & !whole) {
            for (at, byte) in parts[lane][..valid[lane] as usize].iter_mut().enumerate() {
                *byte = self.read_value(lane, addresses[lane].wrapping_add(at as u64), 1)? as u8;
            }
        }
        self.read(Request::new(from, size, Deed::Read), &addresses, whole)?;
        lanes(active & !whole).for_each(|lane| self.worker.columns.set_lane_bytes(lane, &parts[lane][..size]));
        self.write(to, size, Deed::Copy)
    }

    pub(super) fn commit_copies(&mut self) {
        let Some(strict) = &mut self.block.strict else { return };
        for lane in lanes(self.registers.active) {
            let groups = &mut strict.copies[self.first_thread + lane];
            groups.committed = groups.committed.saturating_add(1);
        }
    }

    /// Ends all committed groups but the `latest` few.
    pub(super) fn await_copies(&mut self, latest: u32) {
        let Some(strict) = &mut self.block.strict else { return };
        for thread in lanes(self.registers.active).map(|lane| self.first_thread + lane) {
            let groups = &mut strict.copies[thread];
            let ended = groups.committed.saturating_sub(latest);
            if ended > groups.waits.last().map_or(0, |wait| wait.0) {
                groups.waits.push((ended, strict.order.moment(thread).time));
            }
        }
    }
}
