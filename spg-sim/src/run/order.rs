//! Strict mode's knowledge of which accesses happen before which.
//!
//! Where it is coarse, it errs towards order: a fence counts for its whole warp, and any flag for any fence.

use std::collections::HashMap;

use crate::registers::{Lanes, WARP, lanes};

/// A count of the synchronisations in one block.
pub(super) type Time = u32;

/// When, and by whom, something was done.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    /// The block's index plus one. Zero stands for before the launch.
    pub(super) block: u32,
    pub(super) thread: u16,
    pub(super) time: Time,
}

/// For each block that has fenced, the time before which other blocks can see what each of its warps did.
pub(super) type Published = HashMap<u32, Lanes<Time>>;

/// The order within one block.
pub(super) struct Order {
    block: u32,
    now: Time,
    /// For each warp, the time before which it is ordered after all that each other warp did.
    warps: Vec<Lanes<Time>>,
    /// The same for each thread and the other lanes of its warp.
    threads: Vec<Lanes<Time>>,
    /// For each warp, when it last fenced and when it last polled. Together they stand for a lock or a flag.
    fenced: Lanes<Time>,
    polled: Lanes<Time>,
    /// For each warp, when its lanes last shuffled or voted.
    met: Lanes<Time>,
    /// A mask of the warps that come after a poll of global memory, and so may have heard from other blocks.
    informed: u32,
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

impl Order {
    pub(super) fn new(block: u64, warps: usize) -> Self {
        Self {
            block: (block as u32).wrapping_add(1),
            now: 0,
            warps: vec![[0; WARP]; warps],
            threads: vec![[0; WARP]; warps * WARP],
            fenced: [0; WARP],
            polled: [0; WARP],
            met: [0; WARP],
            informed: 0,
        }
    }

    pub(super) fn moment(&self, thread: usize) -> Moment {
        Moment { block: self.block, thread: thread as u16, time: self.now }
    }

    fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub(super) fn synchronize_warps(&mut self, warps: u32) {
        let now = self.tick();
        join(&mut self.warps, warps, now);
        if self.informed & warps != 0 {
            self.informed |= warps;
        }
    }

    pub(super) fn synchronize_lanes(&mut self, warp: usize, members: u32) {
        let now = self.tick();
        join(&mut self.threads[warp * WARP..][..WARP], members, now);
    }

    pub(super) fn meet(&mut self, warp: usize) {
        self.met[warp] = self.tick();
    }

    pub(super) fn fence(&mut self, warp: usize) {
        self.fenced[warp] = self.tick();
    }

    pub(super) fn has_fenced(&self, warp: usize) -> bool {
        self.fenced[warp] != 0
    }

    /// Lets other blocks see all that comes before the warp's latest fence.
    pub(super) fn publish(&self, warp: usize, published: &mut Published) {
        for (other, time) in published.entry(self.block).or_default().iter_mut().enumerate() {
            *time = (*time).max(if other == warp { self.now } else { self.horizon(warp, other) });
        }
    }

    pub(super) fn poll(&mut self, warp: usize, is_global: bool) {
        self.polled[warp] = self.tick();
        let is_told = is_global || lanes(self.informed).any(|other| self.has_fenced(other));
        self.informed |= u32::from(is_told) << warp;
    }

    /// The time before which a warp is ordered after all that another did.
    fn horizon(&self, warp: usize, other: usize) -> Time {
        self.warps[warp][other].max(self.fenced[other].min(self.polled[warp]))
    }

    /// Whether something is ordered before what a thread does now. `published` is given for global memory.
    #[inline]
    pub(super) fn is_before(&self, earlier: Moment, thread: usize, published: Option<&Published>) -> bool {
        let (Moment { block, time, .. }, other, warp) = (earlier, usize::from(earlier.thread), thread / WARP);
        if block != self.block {
            let Some(published) = published.filter(|_| block != 0) else { return true };
            return self.informed & 1 << warp != 0 && published.get(&block).is_some_and(|it| time < it[other / WARP]);
        }
        // A warp's accesses to global memory leave in order, and much public code relies on that after a shuffle.
        let met = if published.is_some() { self.met[warp] } else { 0 };
        other == thread
            || time < self.horizon(warp, other / WARP)
            || (other / WARP == warp && time < self.threads[thread][other % WARP].max(met))
    }
}
