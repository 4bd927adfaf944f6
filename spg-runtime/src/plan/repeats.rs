//! Sends a frame that is exactly the last one again straight to that one's CUDA graph.
//!
//! Fusing it and filling in its handles would give what they gave before, and take longer than a small frame runs.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::device_work::DeviceWork;
use super::fusion::Plan;
use crate::base::Result;
use crate::untyped::{Binding, Command, Indexing, LaunchCommand, Op, Record};

/// Only a frame that is submitted in full tells the pool which memory is needed, and that asks every 64 frames.
const MAX_REPEATS: u32 = 31;

#[derive(Default)]
pub(super) struct Repeats {
    /// The last frame's, which is empty if that has none, and a list for the next.
    traces: [Trace; 2],
    /// How often the last frame may still be repeated.
    left: u32,
    plan: Option<Arc<Plan>>,
    /// How many of the pool's resources were held when the last frame was traced.
    held: usize,
}

/// How a frame stands to the last.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Other,
    Same,
    /// It was the same, and has been submitted.
    Repeated,
}

/// All that a frame's submission follows from. As a [`Hasher`] it keeps what it is given, so equal means the same.
#[derive(Default, PartialEq)]
struct Trace {
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl DeviceWork {
    /// Submits what has been recorded if that takes only the last frame's graph. Every submission starts here.
    #[inline]
    pub(super) fn try_repeat(&mut self, may_repeat: bool) -> Result<Likeness> {
        let left = std::mem::take(&mut self.repeats.left);
        let [last, trace] = &mut self.repeats.traces;
        trace.clear();
        if may_repeat && !self.device.guard().is_on() && trace.add_record(&self.record) {
            self.device.fusion().hash(trace);
            // The graph may use spare memory, and leaves out what nobody holds.
            let holdings = self.pool.holdings().inspect(|holding| holding.hash(trace));
            self.repeats.held = holdings.filter(|&(_, is_held)| is_held).count();
        } else {
            trace.clear();
        }
        std::mem::swap(last, trace);
        if last.words.is_empty() || last != trace {
            return Ok(Likeness::Other);
        }
        if left == 0 || !self.lock().repeat()? {
            return Ok(Likeness::Same);
        }
        self.repeats.left = left - 1;
        self.device.counters().repeats.fetch_add(1, Ordering::Relaxed);
        self.pool.renew_spares();
        self.planner.used.extend(self.repeats.plan.clone());
        Ok(Likeness::Repeated)
    }

    /// Notes that a frame that was the same as the last has been submitted by this plan.
    pub(super) fn allow_repeats(&mut self, plan: Option<Arc<Plan>>) {
        // Another thread may have dropped a handle after the trace and before the plan.
        if self.pool.held().count() == self.repeats.held && plan.as_ref().is_none_or(|plan| plan.is_final()) {
            (self.repeats.left, self.repeats.plan) = (MAX_REPEATS, plan);
        }
    }
}

impl Trace {
    #[inline]
    fn clear(&mut self) {
        self.words.clear();
        self.bytes.clear();
    }

    /// Adds a record, unless it has an op that no graph holds, or no work.
    #[inline]
    fn add_record(&mut self, Record { ops, bindings, data, .. }: &Record) -> bool {
        (ops.len(), bindings.len()).hash(self);
        for Op { node, command } in ops {
            let kind = |kind: usize| node << 3 | kind;
            match command {
                Command::Launch(launch) => self.add_launch(kind(0), launch),
                Command::Discard { region, zero } => (kind(1 + usize::from(*zero)), region).hash(self),
                Command::Zero(region) => (kind(3), region).hash(self),
                Command::Copy { from, to } => (kind(4), from, to).hash(self),
                Command::Upload { .. } | Command::SetConstant { .. } | Command::Foreign(_) => return false,
            }
        }
        for Binding { region, sampling, writable } in bindings {
            let is_sampled = *sampling != Default::default();
            self.write_u64(u64::from(region.is_some()) << 2 | u64::from(is_sampled) << 1 | u64::from(*writable));
            region.iter().for_each(|region| region.hash(self));
            if is_sampled {
                sampling.hash(self);
            }
        }
        data.hash(self);
        ops.iter().any(|op| op.launch().is_some())
    }

    #[inline]
    fn add_launch(&mut self, kind: usize, launch: &LaunchCommand) {
        let LaunchCommand { program, grid, count, block, shared_bytes, data, bindings, indexing, parts: _ } = launch;
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let flags = u32::from(matches!(indexing, Indexing::Proved)) << 1 | u32::from(count.is_some());
        let sides = [0, 1, 2].map(|axis| pair(grid[axis], block[axis]));
        self.words.extend([kind as u64, program.id, data.start as u64, bindings.start as u64]);
        self.words.extend([sides[0], sides[1], sides[2], pair(*shared_bytes, flags)]);
        count.iter().for_each(|count| (&count.region, count.largest, count.per_block).hash(self));
    }
}

impl Hasher for Trace {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.words.push(word);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.words.push(word as u64);
    }

    fn finish(&self) -> u64 {
        unreachable!("traces are compared whole")
    }
}
