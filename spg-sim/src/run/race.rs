//! Strict mode's record of who touched each byte of shared memory, and when.

use std::ops::Range;

use super::context::Context;
use super::fault::{Fault, fault};
use super::request::Request;
use super::resources::Region;
use crate::ErrorKind;
use crate::program::{Pc, Strength};
use crate::registers::{Lanes, WARP, lanes};

/// A count of events. It keeps rising from block to block, so that nothing needs clearing between them.
type Time = u64;

pub(super) struct Shadow {
    bytes: Vec<History>,
    now: Time,
    block_start: Time,
    /// For each warp, the time before which it is ordered after all that each other warp did.
    warps: Vec<Lanes<Time>>,
    /// The same for each thread and the other lanes of its warp.
    threads: Vec<Lanes<Time>>,
    /// For each warp, when it last fenced and when it last polled. Together they stand for a lock or a flag.
    published: Vec<Time>,
    acquired: Vec<Time>,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Stamp,
    value: u8,
    /// The latest read, and an earlier one by another thread that is not yet ordered before it.
    reads: [Stamp; 2],
}

#[derive(Clone, Copy, Default)]
struct Stamp {
    time: Time,
    pc: Pc,
    thread: u16,
    is_atomic: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) thread: usize,
    pub(super) pc: Pc,
    pub(super) request: Request,
}

pub(super) enum Conflict {
    Unwritten,
    Race { thread: usize, pc: Pc, wrote: bool },
}

/// Orders each member after the others, and after all that any of them was ordered after.
fn join(clocks: &mut [Lanes<Time>], members: u32, now: Time) {
    let mut joined = [0; WARP];
    for clock in lanes(members).filter_map(|member| clocks.get(member)) {
        joined.iter_mut().zip(clock).for_each(|(latest, &time)| *latest = time.max(*latest));
    }
    lanes(members).for_each(|member| joined[member] = now);
    clocks
        .iter_mut()
        .enumerate()
        .filter(|(member, _)| members & 1 << member != 0)
        .for_each(|(_, clock)| *clock = joined);
}

impl Shadow {
    pub(super) fn new(size: usize, threads: usize) -> Self {
        let warps = threads.div_ceil(WARP);
        Self {
            bytes: vec![History::default(); size],
            now: 0,
            block_start: 0,
            warps: vec![[0; WARP]; warps],
            threads: vec![[0; WARP]; warps * WARP],
            published: vec![0; warps],
            acquired: vec![0; warps],
        }
    }

    pub(super) fn footprint(&self) -> usize {
        size_of_val(&self.bytes[..])
    }

    fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub(super) fn start_block(&mut self) {
        self.block_start = self.tick();
    }

    pub(super) fn synchronize_warps(&mut self, warps: u32) {
        let now = self.tick();
        join(&mut self.warps, warps, now);
    }

    pub(super) fn synchronize_lanes(&mut self, first_thread: usize, members: u32) {
        let now = self.tick();
        join(&mut self.threads[first_thread..first_thread + WARP], members, now);
    }

    pub(super) fn publish(&mut self, thread: usize) {
        self.published[thread / WARP] = self.tick();
    }

    pub(super) fn acquire(&mut self, thread: usize) {
        self.acquired[thread / WARP] = self.tick();
    }

    fn is_before(&self, earlier: Stamp, thread: usize) -> bool {
        let (time, other) = (earlier.time, usize::from(earlier.thread));
        time < self.block_start
            || other == thread
            || time < self.warps[thread / WARP][other / WARP]
            || (other / WARP == thread / WARP && time < self.threads[thread][other % WARP])
            || (time < self.published[other / WARP] && time < self.acquired[thread / WARP])
    }

    /// Records an access. `value` gives each byte that a write stores.
    pub(super) fn touch(&mut self, touch: Touch, range: Range<usize>, value: impl Fn(usize) -> u8) -> Option<Conflict> {
        let Touch { thread, pc, request } = touch;
        let is_unwritten =
            request.reads && self.bytes[range.clone()].iter().all(|byte| byte.write.time < self.block_start);
        let stamp =
            Stamp { time: self.tick(), pc, thread: thread as u16, is_atomic: request.strength == Strength::Atomic };
        for (index, at) in range.enumerate() {
            let History { write, value: stored, reads: [latest, older] } = self.bytes[at];
            let races = |earlier: &Stamp| !(earlier.is_atomic && stamp.is_atomic || self.is_before(*earlier, thread));
            let race =
                |earlier: Stamp, wrote| Some(Conflict::Race { thread: earlier.thread.into(), pc: earlier.pc, wrote });
            // Many threads may set one flag to the same value.
            if races(&write) && (request.reads || write.is_atomic || value(index) != stored) {
                return race(write, true);
            }
            if request.writes {
                if let Some(read) = [latest, older].into_iter().find(races) {
                    return race(read, false);
                }
                (self.bytes[at].write, self.bytes[at].value) = (stamp, value(index));
            } else {
                let is_foreign =
                    |read: Stamp| usize::from(read.thread) / WARP != thread / WARP && !self.is_before(read, thread);
                let keeps_older = self.is_before(latest, thread) || is_foreign(older);
                self.bytes[at].reads = [stamp, if keeps_older { older } else { latest }];
            }
        }
        is_unwritten.then_some(Conflict::Unwritten)
    }
}

#[cold]
pub(super) fn report(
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
    let (access, place) = (request.describe(), context.position([pc]));
    let message = format!(
        "race: {access} at offset {offset} of {}, which {other} {verb} at {place} with no barrier between",
        region.describe()
    );
    fault(lane, ErrorKind::Race, message)
}
