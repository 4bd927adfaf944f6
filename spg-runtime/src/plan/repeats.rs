//! Sends a frame that is exactly the last one again straight to that one's CUDA graph.
//!
//! Fusing it and filling in its handles would give what they gave before, and take longer than a small frame runs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::device_work::DeviceWork;
use super::fusion::Plan;
use super::trace::Trace;
use crate::base::Result;

/// Only a frame that is submitted in full tells the pool which memory is needed, and that asks every 64 frames.
const MAX_REPEATS: u32 = 31;

#[derive(Default)]
pub(super) struct Repeats {
    /// That of the frame that is being submitted, or was last. It is empty if that has none.
    pub(super) trace: Trace,
    former: Trace,
    /// The data of the last frame that had a trace.
    data: Vec<u8>,
    /// How often the last frame may still be repeated.
    left: u32,
    plan: Option<Arc<Plan>>,
}

/// How a frame stands to the last.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Other,
    Same,
    /// It was the same, and has been submitted.
    Repeated,
}

impl DeviceWork {
    /// Submits what has been recorded if that takes only the last frame's graph. Every submission starts here.
    #[inline]
    pub(super) fn try_repeat(&mut self, may_repeat: bool) -> Result<Likeness> {
        let left = std::mem::take(&mut self.repeats.left);
        let Repeats { trace, former, data, .. } = &mut self.repeats;
        std::mem::swap(trace, former);
        match may_repeat && !self.device.guard().is_on() {
            true => trace.set(&self.record, &self.pool, self.device.fusion()),
            false => trace.clear(),
        }
        if trace.is_empty() {
            return Ok(Likeness::Other);
        }
        if trace != former || *data != self.record.data {
            data.clone_from(&self.record.data);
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
        if self.repeats.trace.still_holds(&self.pool) && plan.as_ref().is_none_or(|plan| plan.is_final()) {
            (self.repeats.left, self.repeats.plan) = (MAX_REPEATS, plan);
        }
    }
}
