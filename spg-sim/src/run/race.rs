//! Strict mode's search for races, and for reads of what nothing wrote.

use super::context::Context;
use super::copies::Groups;
use super::fault::{Fault, Outcome, fault};
use super::history::{Cell, History, Stamp, Trace};
use super::machine::Machine;
use super::order::{Moment, Order, Published};
use super::request::{Deed, Request};
use super::resources::{Region, RegionKind};
use crate::launch::unflatten;
use crate::program::{Pc, Strength};
use crate::registers::{Lanes, WARP, lanes};
use crate::storage::Storage;
use crate::{Error, ErrorKind};

/// What strict mode knows of a block.
pub(super) struct Strict {
    pub(super) order: Order,
    pub(super) copies: Vec<Groups>,
    /// Of shared memory. What earlier blocks left in it counts for nothing, so it is never cleared.
    pub(super) history: History,
    /// The first read of shared memory that is unwritten or still being copied, by thread and operation. It is held
    /// back until the block ends, since a later write may show that the real fault is a missing barrier.
    pub(super) early_read: Option<(usize, Pc, Error)>,
}

impl Strict {
    pub(super) fn new(context: &Context<'_>, block: u64, history: History) -> Self {
        let order = Order::new(block, context.thread_indices.len());
        Self { order, copies: vec![Groups::default(); context.threads], history, early_read: None }
    }
}

/// The memory that an access goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Shared,
    /// By its index among those that the launch may write, if it is one.
    Global(Option<usize>),
}

pub(super) enum Conflict {
    Unwritten,
    Race(Stamp),
}

/// One thread's access, with what it takes to compare it with earlier ones.
struct Touch<'a> {
    stamp: Stamp,
    deed: Deed,
    order: &'a Order,
    copies: &'a [Groups],
    /// Given for global memory.
    published: Option<&'a Published>,
}

impl Touch<'_> {
    fn follows(&self, earlier: Stamp) -> bool {
        self.order.is_before(earlier.moment, self.stamp.moment.thread.into(), self.published)
    }

    fn races(&self, earlier: Stamp) -> bool {
        let strengths = [earlier.strength, self.stamp.strength];
        let is_meant = strengths.contains(&Strength::Atomic) && !strengths.contains(&Strength::Plain);
        !is_meant && !self.follows(earlier)
    }

    /// 0 for the same warp, 1 for the same block and 2 for another.
    fn distance(&self, other: Stamp) -> u8 {
        let [ours, theirs] = [self.stamp, other].map(|it| (it.moment.block, usize::from(it.moment.thread) / WARP));
        u8::from(ours != theirs) + u8::from(ours.0 != theirs.0)
    }

    /// Of the two earlier reads, it keeps the one that a barrier is least likely to put in order.
    fn note_read(&self, cell: &mut Cell<'_>, read: Stamp) {
        let [latest, older] = cell.reads();
        let rank = |read: Stamp| (!self.follows(read)).then(|| self.distance(read));
        cell.set_reads([read, if rank(older) >= rank(latest) { older } else { latest }]);
    }

    /// Adds it to a cell, and gives the access that it races with. `is_same` says that it stores what is there.
    #[inline]
    fn record(&self, cell: &mut Cell<'_>, is_same: bool) -> Option<Stamp> {
        let (stamp, mut write) = (self.stamp, *cell.write());
        if write.trace == Trace::Copying && write.moment.block == stamp.moment.block {
            match self.copies[usize::from(write.moment.thread)].finished(write) {
                Some(finished) => write = finished,
                None => return (self.deed != Deed::Copy || !is_same).then_some(write),
            }
        }
        if self.deed == Deed::Read {
            // Threads that all store one value may each read it back.
            if self.races(write) && (write.trace != Trace::Agreed || self.distance(write) > 0) {
                return Some(write);
            }
            self.note_read(cell, stamp);
        } else if is_same && !self.follows(write) {
            self.note_read(cell, Stamp { trace: Trace::Kept, ..write });
            *cell.write() = if self.deed == Deed::Copy { stamp } else { Stamp { trace: Trace::Agreed, ..stamp } };
        } else if is_same && self.deed == Deed::Write {
            // No reader can tell, so it clashes only with what a read would.
            self.note_read(cell, Stamp { trace: Trace::Kept, ..stamp });
        } else {
            let [latest, older] = cell.reads();
            *cell.write() = stamp;
            return [write, latest, older].into_iter().find(|&earlier| self.races(earlier));
        }
        None
    }
}

impl Machine<'_> {
    /// How an access counts in a race. A volatile one may meet atomic ones, and an atomic one any that is not plain.
    fn standing(&self, request: Request, is_global: bool, order: &Order) -> Strength {
        // A store after a fence may be a flag or free a lock.
        let is_flag = request.deed == Deed::Write && order.has_fenced(self.warp());
        // A read before an atomic may be the first guess of a compare-and-swap loop, or spare it the work.
        let is_peek = request.deed == Deed::Read && self.pc < self.context.program.last_atomics[usize::from(is_global)];
        match request.strength {
            Strength::Plain if is_flag || is_peek => Strength::Volatile,
            Strength::Volatile if is_flag || is_global => Strength::Atomic,
            other => other,
        }
    }

    /// In strict mode, records the access of each lane up to the first with a conflict, and gives that one.
    pub(super) fn find_conflict(
        &mut self,
        request: Request,
        (scope, storage): (Scope, &Storage),
        offsets: &Lanes<usize>,
        mask: u32,
    ) -> Option<(usize, Conflict)> {
        let is_global = matches!(scope, Scope::Global(_));
        let strength = self.standing(request, is_global, &self.block.strict.as_ref()?.order);
        let (Strict { order, copies, history, .. }, worker) = (self.block.strict.as_mut()?, &mut *self.worker);
        let (mut history, published) = match scope {
            Scope::Shared => (Some(history), None),
            Scope::Global(index) => (index.map(|index| &mut worker.histories[index]), Some(&worker.published)),
        };
        let (Request { deed, size, .. }, mut first_unwritten) = (request, None);
        for lane in lanes(mask) {
            let (thread, start) = (self.first_thread + lane, offsets[lane]);
            let mut is_unwritten = !is_global || storage.is_unwritten(start..start + size);
            let (moment, trace) = match deed {
                Deed::Read => (order.moment(thread), Trace::Read),
                Deed::Copy if !is_global => {
                    (Moment { time: copies[thread].committed, ..order.moment(thread) }, Trace::Copying)
                }
                _ => (order.moment(thread), Trace::Changed),
            };
            let touch = Touch { stamp: Stamp { moment, pc: self.pc, strength, trace }, deed, order, copies, published };
            let race = history.as_mut().and_then(|history| {
                history.find_map(start..start + size, |mut cell, bytes| {
                    let is_written = if is_global {
                        !storage.is_unwritten(bytes.clone())
                    } else {
                        cell.write().moment.block == moment.block
                    };
                    let is_same = matches!(deed, Deed::Write | Deed::Copy)
                        && is_written
                        && storage.load(bytes.start, bytes.len())
                            == worker.columns.part(lane, bytes.start - start, bytes.len());
                    is_unwritten &= !is_written;
                    touch.record(&mut cell, is_same)
                })
            });
            if let Some(earlier) = race {
                return Some((lane, Conflict::Race(earlier)));
            }
            // The next lane may store the same value.
            if matches!(deed, Deed::Write | Deed::Copy) {
                worker.columns.scatter_lane(storage, start, lane, size);
            }
            if is_unwritten && request.reads() {
                first_unwritten.get_or_insert(lane);
            }
        }
        first_unwritten.map(|lane| (lane, Conflict::Unwritten))
    }

    /// Strict mode's check of an access through a pointer.
    pub(super) fn check_strictly(
        &mut self,
        request: Request,
        region: &Region<'_>,
        offsets: &Lanes<usize>,
        mask: u32,
    ) -> Outcome {
        let scope = match region.kind {
            RegionKind::Reserved => return Ok(()),
            RegionKind::Shared | RegionKind::DynamicShared => Scope::Shared,
            _ => Scope::Global(region.writable),
        };
        let Some((lane, conflict)) = self.find_conflict(request, (scope, region.storage), offsets, mask) else {
            return Ok(());
        };
        let (context, offset) = (self.context, offsets[lane] - region.start);
        let (fault, is_held) = match conflict {
            Conflict::Race(earlier) => {
                let access = format!("{} at offset {offset} of {}", request.describe(), region.describe());
                (self.race(lane, &access, earlier), earlier.trace == Trace::Copying && request.reads())
            }
            // CUB reads past what it has written on purpose, and drops the value.
            Conflict::Unwritten if scope == Scope::Shared && context.is_in_cub(self.pc) => return Ok(()),
            Conflict::Unwritten => (request.unwritten(lane, offset, region.describe()), scope == Scope::Shared),
        };
        let Some(strict) = self.block.strict.as_mut().filter(|_| is_held) else { return Err(fault) };
        strict.early_read.get_or_insert((self.first_thread + lane, self.pc, fault.error));
        Ok(())
    }

    #[cold]
    pub(super) fn race(&self, lane: usize, access: &str, earlier: Stamp) -> Fault {
        let (context, Moment { block, thread, .. }) = (self.context, earlier.moment);
        let (block, place) = (unflatten(u64::from(block) - 1, context.launch.grid), context.position([earlier.pc]));
        let report = |what: String| fault(lane, ErrorKind::Race, format!("race: {access}, which {what}"));
        let (other, verb) =
            (context.thread_name(thread.into()), if earlier.trace == Trace::Read { "read" } else { "wrote" });
        if earlier.trace == Trace::Copying {
            report(format!("{other} began to copy at {place} and has not waited for"))
                .with_help("commit the `cp.async` and wait for its group first")
        } else if block == self.block.index {
            report(format!("{other} {verb} at {place} with no barrier between"))
        } else {
            report(format!("{other} of {} {verb} at {place}", context.block_name(block)))
                .with_help("blocks run in any order: use atomics, a second launch, or `__threadfence` and a flag")
        }
    }
}
