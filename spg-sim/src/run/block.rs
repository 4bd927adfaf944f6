//! Takes turns among the warps of a block.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::Context;
use super::machine::{BlockState, Worker};
use super::race::Strict;
use super::stack::Stack;
use super::warp::Warp;
use crate::launch::unflatten;
use crate::registers::lanes;
use crate::storage::Storage;
use crate::{ErrorKind, Result};

/// After so many rounds in which threads only poll, the block is taken to wait for another.
const IDLE_ROUNDS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Ended,
    Paused,
}

pub(super) const BARRIERS: usize = 16;

#[derive(Default)]
pub(super) struct Barriers {
    pub(super) each: [Arrivals; BARRIERS],
    /// A mask of the warps that have arrived at any of them and wait.
    pub(super) waiting: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Arrivals {
    /// A mask of the warps that have arrived, whether or not they wait.
    pub(super) warps: u32,
    pub(super) waiting: u32,
    pub(super) count: usize,
    /// The number of threads that it waits for, unless it is all of them.
    pub(super) needed: Option<usize>,
    pub(super) votes: u32,
    pub(super) voters: u32,
}

pub(super) struct Block {
    pub(super) state: BlockState,
    /// The warps that have started and not ended.
    pub(super) warps: Vec<Option<Warp>>,
    /// Warps that have ended, to be used again. A kernel without barriers only ever needs one.
    spare_warps: Vec<Warp>,
    /// A mask of the warps that have not ended.
    pub(super) live: u32,
    pub(super) barriers: Barriers,
}

impl Block {
    pub(super) fn new(context: &Context<'_>) -> Result<Self> {
        let size = context.program.shared[0].start + context.launch.shared_bytes as usize;
        let state = BlockState {
            index: [0; 3],
            shared: Rc::new(Storage::new(size)?),
            strict: None,
            marks: HashMap::new(),
            polled: false,
            progressed: false,
        };
        let warps = context.thread_indices.iter().map(|_| None).collect();
        Ok(Self { state, warps, spare_warps: Vec::new(), live: 0, barriers: Barriers::default() })
    }

    /// Makes this the block at `index`, with nothing left of the one before.
    pub(super) fn start(&mut self, context: &Context<'_>, index: u64) {
        self.state.index = unflatten(index, context.launch.grid);
        self.state.shared.clear();
        self.state.marks.clear();
        let history = self.state.strict.take().map(|strict| strict.history).unwrap_or_default();
        self.state.strict = context.launch.checks.strict.then(|| Strict::new(context, index, history));
        self.live = u32::MAX >> (32 - self.warps.len());
        self.barriers = Barriers::default();
    }

    pub(super) fn run(
        &mut self,
        context: &Context<'_>,
        worker: &mut Worker,
        may_pause: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Status> {
        let outcome = self.run_rounds(context, worker, may_pause, is_cancelled);
        let strict = self.state.strict.as_mut().filter(|_| outcome != Ok(Status::Paused));
        let Some((thread, pc, error)) = strict.and_then(|strict| strict.early_read.take()) else { return outcome };
        let error = context.locate(error, &[pc], self.state.index, thread);
        Err(match outcome {
            Err(race) if race.kind() == ErrorKind::Race && error.kind() == ErrorKind::UnwrittenRead => race,
            // Other faults may well follow from the value that was read.
            Err(separate) if separate.kind() == ErrorKind::AbsentLane => error.followed_by(&separate),
            _ => error,
        })
    }

    fn run_rounds(
        &mut self,
        context: &Context<'_>,
        worker: &mut Worker,
        may_pause: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Status> {
        let mut idle_rounds = 0;
        while self.live != 0 {
            if is_cancelled() || (may_pause && idle_rounds >= IDLE_ROUNDS) {
                return Ok(Status::Paused);
            }
            let (steps, mut polled) = (worker.steps, false);
            self.state.progressed = false;
            for index in lanes(self.live) {
                self.turn(context, worker, index)?;
                polled |= self.state.polled;
            }
            if worker.steps == steps {
                return Err(self.deadlock(context));
            }
            idle_rounds = if polled && !self.state.progressed { idle_rounds + 1 } else { 0 };
        }
        worker.steps = 0;
        Ok(Status::Ended)
    }

    /// Roughly the bytes that it holds.
    pub(super) fn footprint(&self) -> usize {
        let warp =
            |warp: &Warp| size_of_val(&*warp.registers.slots) + warp.stacks.iter().map(Stack::size).sum::<usize>();
        let warps = self.warps.iter().flatten().chain(&self.spare_warps);
        warps.map(warp).sum::<usize>() + self.state.strict.as_ref().map_or(0, |strict| strict.history.footprint())
    }

    fn turn(&mut self, context: &Context<'_>, worker: &mut Worker, index: usize) -> Result<()> {
        let warp = self.warps[index].get_or_insert_with(|| {
            let mut warp = self.spare_warps.pop().unwrap_or_else(|| Warp::new(context));
            warp.start(context, self.state.index, index);
            warp
        });
        warp.run(context, &mut self.state, worker)?;
        if warp.live == 0 {
            self.spare_warps.extend(self.warps[index].take());
            self.live &= !(1 << index);
        } else if warp.at_barrier == warp.live {
            self.arrive(context, index)?;
        }
        self.open_barriers(context)
    }
}
