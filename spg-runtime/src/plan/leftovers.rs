//! Keeps what a pooled resource last held from being read.
//!
//! If anything may read a part that nothing has written, the whole resource is zeroed at the place where it was taken.
//! So is one that is still held, with such a part, when the work is submitted. No later frame then needs to know.

use std::ops::Range;
use std::sync::Arc;

use spg_abi::Backing;

use super::device_work::DeviceWork;
use crate::untyped::{AnyResource, Command, LaunchCommand, Op, Region, WeakResource};

#[derive(Default)]
pub(super) struct Leftovers {
    /// What has been taken since the last submission, and is neither zeroed nor wholly written.
    fresh: Vec<Fresh>,
    /// The views of those that have been written. Unbroken ones that touch are joined.
    written: Vec<Part>,
    /// What was taken by work that has failed.
    abandoned: Vec<Arc<Region>>,
}

struct Fresh {
    whole: Part,
    /// The index of its `Discard`.
    op: usize,
}

/// Some bytes of an allocation.
struct Part {
    memory_id: u64,
    span: Range<usize>,
    /// The length and pitch of its rows, if they have gaps between them.
    rows: Option<[usize; 2]>,
}

impl Part {
    #[inline]
    fn of(region: &Region) -> Self {
        let description = &region.description;
        let row =
            (description.backing == Backing::Pitched).then(|| description.extent()[0] * description.element.size());
        let rows = row.filter(|&row| row < region.pitch).map(|row| [row, region.pitch]);
        Self { memory_id: region.memory_id(), span: region.span(), rows }
    }

    #[inline]
    fn covers(&self, other: &Self) -> bool {
        let is_around = self.span.start <= other.span.start && other.span.end <= self.span.end;
        let is_in_step = |[_, pitch]: [usize; 2]| {
            self.rows == other.rows && (other.span.start - self.span.start).is_multiple_of(pitch)
        };
        self.memory_id == other.memory_id && is_around && self.rows.is_none_or(is_in_step)
    }

    fn joins(&self, other: &Self) -> bool {
        let touches = self.span.start <= other.span.end && other.span.start <= self.span.end;
        self.memory_id == other.memory_id && touches && self.rows.or(other.rows).is_none()
    }
}

impl Leftovers {
    #[inline]
    fn find(&self, region: &Region) -> Option<usize> {
        self.fresh.iter().rposition(|fresh| fresh.whole.memory_id == region.memory_id())
    }

    #[inline]
    fn remove(&mut self, index: usize) -> Fresh {
        let fresh = self.fresh.swap_remove(index);
        self.written.retain(|part| part.memory_id != fresh.whole.memory_id);
        fresh
    }

    #[inline]
    fn read(&mut self, region: &Region, ops: &mut [Op]) {
        let Some(index) = self.find(region) else { return };
        let part = Part::of(region);
        if !part.span.is_empty() && !self.written.iter().any(|written| written.covers(&part)) {
            zero_at(&mut ops[self.remove(index).op]);
        }
    }

    #[inline]
    fn write(&mut self, region: &Region) {
        let Some(index) = self.find(region) else { return };
        let mut part = Part::of(region);
        while let Some(next) = self.written.iter().position(|written| written.joins(&part)) {
            let Range { start, end } = self.written.swap_remove(next).span;
            part.span = part.span.start.min(start)..part.span.end.max(end);
        }
        if part.covers(&self.fresh[index].whole) {
            self.remove(index);
        } else {
            self.written.push(part);
        }
    }
}

impl DeviceWork {
    /// Records that the region has come out of the pool.
    #[inline]
    pub(super) fn take(&mut self, node: usize, region: Arc<Region>) {
        if let Some(former) = self.leftovers.find(&region) {
            self.leftovers.remove(former);
        }
        self.leftovers.fresh.push(Fresh { whole: Part::of(&region), op: self.record.ops.len() });
        region.set_taken(true);
        self.record.ops.push(Op { node, command: Command::Discard { region, zero: false } });
    }

    #[inline]
    pub(super) fn note_read(&mut self, region: &Region) {
        self.leftovers.read(region, &mut self.record.ops);
    }

    #[inline]
    pub(super) fn note_write(&mut self, region: &Region) {
        self.leftovers.write(region);
    }

    #[inline]
    pub(super) fn note_command(&mut self, command: &Command) {
        match command {
            Command::Zero(to) | Command::Upload { to, .. } => self.note_write(to),
            Command::Copy { from, to } => {
                self.note_read(from);
                self.note_write(to);
            }
            // Nothing tells whether it reads what it may write.
            Command::Foreign(foreign) => foreign.uses.iter().for_each(|(region, _)| self.note_read(region)),
            // A launch is noted as its caller made it, since a shader's translation may read in order to write.
            Command::Launch(_) | Command::Discard { .. } | Command::SetConstant { .. } => {}
        }
    }

    /// A kernel that only writes a resource is trusted to write all that will be read.
    #[inline]
    pub(super) fn note_launch(&mut self, launch: &LaunchCommand) {
        for (slot, binding) in launch.program.slots.iter().zip(&self.record.bindings[launch.bindings.clone()]) {
            match &binding.region {
                Some(region) if slot.is_write_only && binding.writable => self.leftovers.write(region),
                Some(region) => self.leftovers.read(region, &mut self.record.ops),
                None => {}
            }
        }
    }

    /// For when a launch that was noted is refused after all, and so writes nothing.
    #[cold]
    pub(super) fn zero_all_taken(&mut self) {
        self.record.ops.iter_mut().for_each(zero_at);
    }

    /// Zeroes what could be read after this work is submitted.
    #[inline]
    pub(super) fn zero_unwritten(&mut self) {
        self.leftovers.written.clear();
        let held = self.leftovers.fresh.drain(..).filter(|fresh| self.pool.is_held(fresh.whole.memory_id));
        held.for_each(|fresh| zero_at(&mut self.record.ops[fresh.op]));
    }

    /// Keeps what the recorded work has taken, for that work is about to be dropped.
    pub(super) fn abandon(&mut self) {
        let taken = self.record.ops.iter().filter_map(|op| match &op.command {
            Command::Discard { region, .. } => Some(region.clone()),
            _ => None,
        });
        self.leftovers = Leftovers { abandoned: taken.collect(), ..Leftovers::default() };
    }

    /// What a failed frame let go of. It keeps its contents, even if that frame took it again.
    pub(super) fn take_back(&mut self, weak: &WeakResource) -> Option<AnyResource> {
        self.leftovers.abandoned.retain(|region| Some(region.memory_id()) != weak.memory_id);
        self.pool.take_back(weak)
    }

    /// Makes what was abandoned and is still held fresh again.
    pub(super) fn take_abandoned(&mut self, node: usize) {
        for region in std::mem::take(&mut self.leftovers.abandoned) {
            if self.pool.is_held(region.memory_id()) {
                self.take(node, region);
            }
        }
    }
}

fn zero_at(op: &mut Op) {
    if let Command::Discard { zero, .. } = &mut op.command {
        *zero = true;
    }
}

#[cfg(test)]
mod tests {
    use spg_abi::ApiKind;

    use super::*;
    use crate::backend::Dry;
    use crate::base::backing::{Storage, describe};
    use crate::plan::pool::Usage;
    use crate::untyped::RawDevice;

    /// Whether 64 fresh bytes are zeroed for a read after a caller's own zeroing. Each view is an offset, a width, a
    /// height and a pitch.
    fn zeroes(written: &[[usize; 4]], read: [usize; 4]) -> bool {
        let device = RawDevice::from_backend(Arc::new(Dry::new(ApiKind::Cuda)));
        let mut work = DeviceWork::new(&device, &Arc::default());
        let description = describe::<u8, Storage>(ApiKind::Cuda, 64);
        let buffer = work.create(0, &description, Usage::Intermediate).unwrap();
        let view = |[offset, width, height, pitch]: [usize; 4]| {
            let rest = buffer.view(offset, description.element, (64 - offset).into()).unwrap();
            rest.pitched(width, height, pitch).unwrap().region().clone()
        };
        written.iter().for_each(|&part| work.push(0, Command::Zero(view(part))));
        work.note_read(&view(read));
        matches!(work.record.ops[0].command, Command::Discard { zero: true, .. })
    }

    #[test]
    fn a_callers_zeroing_is_not_doubled() {
        let run = |start, end: usize| [start, end - start, 1, end - start];
        assert!(zeroes(&[], run(0, 1)));
        assert!(!zeroes(&[run(0, 64)], run(0, 64)));
        assert!(!zeroes(&[run(40, 64), run(0, 8), run(8, 41)], run(0, 64)));
        assert!(!zeroes(&[run(8, 16), run(16, 24)], run(10, 20)));
        assert!(zeroes(&[run(0, 31), run(32, 64)], run(30, 34)));
    }

    #[test]
    fn the_gaps_between_rows_stay_fresh() {
        let left = [0, 8, 4, 16];
        assert!(!zeroes(&[left], left) && !zeroes(&[left], [16, 8, 2, 16]));
        assert!(zeroes(&[left], [8, 8, 3, 16]) && zeroes(&[left], [0, 16, 1, 16]));
    }
}
