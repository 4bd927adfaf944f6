//! Barriers among the warps of a block, and the report when one can never open.

use super::block::{Arrivals, BARRIERS, Block};
use super::context::Context;
use super::warp::Warp;
use crate::program::{Action, Barrier, BarrierKind};
use crate::registers::{WARP, first_lane, lanes};
use crate::{Error, ErrorKind, Result};

impl Warp {
    fn barrier<'a>(&self, context: &Context<'a>, lane: usize) -> Option<&'a Barrier> {
        match &context.program.ops[self.pcs[lane] as usize].action {
            Action::Barrier(barrier) => Some(barrier),
            _ => None,
        }
    }

    fn barrier_id(&self, context: &Context<'_>, lane: usize) -> u64 {
        self.barrier(context, lane).map_or(0, |barrier| self.registers.get(barrier.id, lane))
    }

    /// Lets all threads past the barrier that they are at.
    fn pass_barrier(&mut self, context: &Context<'_>, arrivals: &Arrivals) {
        for lane in lanes(std::mem::take(&mut self.at_barrier)) {
            let Some(barrier) = self.barrier(context, lane) else { continue };
            let result = match barrier.kind {
                BarrierKind::All => u64::from(arrivals.votes == arrivals.voters).wrapping_neg(),
                BarrierKind::Any => u64::from(arrivals.votes != 0).wrapping_neg(),
                _ => arrivals.votes.into(),
            };
            self.registers.put(barrier.dest, lane, result);
            self.pcs[lane] += 1;
        }
    }
}

impl Block {
    /// Counts a warp whose threads are all at barriers, if it is one and the same barrier.
    pub(super) fn arrive(&mut self, context: &Context<'_>, index: usize) -> Result<()> {
        let Some(warp) = self.warps[index].as_mut().filter(|_| self.barriers.waiting & 1 << index == 0) else {
            return Ok(());
        };
        let leader = first_lane(warp.live);
        let (Some(barrier), id) = (warp.barrier(context, leader), warp.barrier_id(context, leader)) else {
            return Ok(());
        };
        let Some(arrivals) = self.barriers.each.get_mut(id as usize) else {
            let error = Error::new(ErrorKind::Barrier, format!("there is no barrier {id}: a block has {BARRIERS}"));
            return Err(warp.locate(context, self.state.index, leader, error));
        };
        if lanes(warp.live).any(|lane| warp.barrier_id(context, lane) != id) {
            return Ok(());
        }
        arrivals.warps |= 1 << index;
        arrivals.count += WARP;
        arrivals.needed =
            barrier.threads.map(|threads| warp.registers.get(threads, leader) as usize).filter(|&it| it != 0);
        if barrier.kind == BarrierKind::Arrive {
            warp.pass_barrier(context, arrivals);
            return Ok(());
        }
        let votes =
            |lane: &usize| warp.barrier(context, *lane).is_some_and(|it| warp.registers.get(it.vote, *lane) != 0);
        arrivals.votes +=
            if barrier.kind == BarrierKind::Sync { 0 } else { lanes(warp.live).filter(votes).count() as u32 };
        arrivals.voters += warp.live.count_ones();
        arrivals.waiting |= 1 << index;
        self.barriers.waiting |= 1 << index;
        Ok(())
    }

    /// Opens each barrier that has all it waits for. As on hardware, nobody waits for threads that have exited.
    pub(super) fn open_barriers(&mut self, context: &Context<'_>) -> Result<()> {
        if self.barriers.waiting == 0 && self.warps.iter().all(Option::is_none) {
            return Ok(());
        }
        for id in 0..BARRIERS {
            let arrivals = self.barriers.each[id];
            let is_complete = match arrivals.needed {
                Some(needed) if needed < context.threads || needed > self.warps.len() * WARP => {
                    arrivals.count >= needed
                }
                _ => arrivals.warps & self.live == self.live,
            };
            if arrivals.count == 0 || !is_complete {
                continue;
            }
            if arrivals.needed.is_none() && self.is_split(context, arrivals.waiting) {
                return Err(self.deadlock(context));
            }
            if let Some(strict) = &mut self.state.strict {
                strict.order.synchronize_warps(arrivals.warps | !self.live);
            }
            for index in lanes(arrivals.waiting) {
                self.warps[index].iter_mut().for_each(|warp| warp.pass_barrier(context, &arrivals));
            }
            self.barriers.waiting &= !arrivals.waiting;
            self.barriers.each[id] = Arrivals::default();
        }
        Ok(())
    }

    /// The threads of some warps that have not exited.
    fn threads(&self, warps: u32) -> impl Iterator<Item = (&Warp, usize)> + Clone {
        let chosen = self.warps.iter().enumerate().filter(move |(index, _)| warps & 1 << index != 0);
        chosen.filter_map(|(_, warp)| warp.as_ref()).flat_map(|warp| lanes(warp.live).map(move |lane| (warp, lane)))
    }

    /// Whether threads wait at different `__syncthreads`, which CUDA forbids.
    fn is_split(&self, context: &Context<'_>, warps: u32) -> bool {
        let mut threads = self.threads(warps);
        let Some((first, leader)) = threads.next() else { return false };
        first.barrier(context, leader).is_some_and(|barrier| barrier.aligned)
            && threads.any(|(warp, lane)| warp.pcs[lane] != first.pcs[leader])
    }

    /// The report for a block in which every thread waits.
    #[cold]
    pub(super) fn deadlock(&self, context: &Context<'_>) -> Error {
        let mut threads = self.threads(self.live);
        let Some((first, leader)) = threads.next() else { return Error::new(ErrorKind::Barrier, "deadlock") };
        let what = if first.at_barrier & 1 << leader != 0 { "barrier" } else { "warp-level operation" };
        let message = match threads.find(|(warp, lane)| warp.pcs[*lane] != first.pcs[leader]) {
            Some((warp, lane)) => {
                let (other, place) = (context.thread_name(warp.first_thread + lane), warp.position(context, lane));
                format!("not all threads can reach this {what}: {other} waits at {place}")
            }
            None => {
                format!("not all threads can reach this {what}: they disagree on who takes part, or too few are left")
            }
        };
        first.locate(context, self.state.index, leader, Error::new(ErrorKind::Barrier, message))
    }
}
