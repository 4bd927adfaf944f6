//! Which steps of a CUDA graph must wait for which.

use std::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::memory::Memory;
use super::step::Step;
use crate::untyped::{Aliases, Batch, Command, Region, is_small};

/// Large steps all write this made-up allocation, and so run one after another.
const THE_DEVICE: u64 = u64::MAX;
/// Every step reads this one, and a step that may touch anything writes it.
const EVERYTHING: u64 = u64::MAX - 1;

/// A count and its launch both write this one.
const THE_GRIDS: u64 = u64::MAX - 2;

/// The edges of a graph. They are only ever added to, so that frames which differ in turn settle on one graph.
pub(super) struct Branches {
    /// For each step, the earlier ones that it waits for.
    pub(super) after: Vec<SmallVec<[usize; 2]>>,
    /// What the edges were last checked against, and a list for the next frame's.
    touches: [Vec<Touch>; 2],
    is_chain: bool,
}

#[derive(Clone, PartialEq)]
struct Touch {
    step: usize,
    memory_id: u64,
    span: Range<usize>,
    writes: bool,
}

impl Branches {
    pub(super) fn new(steps: usize) -> Self {
        Self { after: vec![SmallVec::new(); steps], touches: Default::default(), is_chain: false }
    }

    /// Adds the edges that these steps need, and says whether there were any.
    #[inline]
    pub(super) fn update(&mut self, resident_threads: u64, batch: Batch<'_>, steps: &[(usize, Step)]) -> bool {
        !self.is_chain && self.update_branches(resident_threads, batch, steps)
    }

    fn update_branches(&mut self, resident_threads: u64, batch: Batch<'_>, steps: &[(usize, Step)]) -> bool {
        let [known, touches] = &mut self.touches;
        list(touches, resident_threads, batch, steps);
        if known == touches {
            return false;
        }
        std::mem::swap(known, touches);
        let mut aliases = Aliases::default();
        for &(op, _) in steps {
            batch.ops[op].each_region(batch.bindings, |it, _| aliases.add(it, &it.memory::<Memory>().placement()));
        }
        let mut has_changed = false;
        let mut add = |step: usize, earlier: usize| {
            if earlier != step && !self.after[step].contains(&earlier) {
                self.after[step].push(earlier);
                has_changed = true;
            }
        };
        match aliases.clash(|id| known.iter().any(|touch| touch.writes && touch.memory_id == id)) {
            true => (1..steps.len()).for_each(|step| add(step, step - 1)),
            false => each_hazard(known, add),
        }
        self.is_chain = (1..steps.len()).all(|step| self.after[step].contains(&(step - 1)));
        if self.is_chain {
            (1..steps.len()).for_each(|step| self.after[step] = SmallVec::from_elem(step - 1, 1));
        }
        has_changed
    }
}

fn list(touches: &mut Vec<Touch>, resident_threads: u64, batch: Batch<'_>, steps: &[(usize, Step)]) {
    touches.clear();
    for (step, &(op, _)) in steps.iter().enumerate() {
        let op = &batch.ops[op];
        let is_opaque = match &op.command {
            Command::Launch(launch) => {
                launch.is_opaque(&batch.data[launch.data.clone()], &batch.bindings[launch.bindings.clone()])
            }
            other => matches!(other, Command::Foreign(_)),
        };
        touches.push(Touch { step, memory_id: EVERYTHING, span: 0..1, writes: is_opaque || !batch.may_branch });
        if op.launch().is_some_and(|launch| launch.count.is_some()) {
            touches.push(Touch { step, memory_id: THE_GRIDS, span: 0..1, writes: true });
        }
        if !is_small(op.size(batch.replaced), resident_threads) {
            touches.push(Touch { step, memory_id: THE_DEVICE, span: 0..1, writes: true });
        }
        op.each_region(batch.bindings, |region: &Region, writes| {
            touches.push(Touch { step, memory_id: region.memory_id(), span: region.span(), writes });
        });
    }
}

/// Calls `add` with each step and an earlier one that has bytes in common with it, which either writes.
fn each_hazard(touches: &[Touch], mut add: impl FnMut(usize, usize)) {
    let mut open: HashMap<u64, [Vec<&Touch>; 2]> = HashMap::new();
    for touch @ Touch { span, writes, .. } in touches {
        let by_kind = open.entry(touch.memory_id).or_default();
        for earlier in &mut by_kind[usize::from(!writes)..] {
            earlier.retain(|other| {
                if span.start < other.span.end && other.span.start < span.end {
                    add(touch.step, other.step);
                }
                // Whoever waits for a write waits for all that it covers.
                !(*writes && span.start <= other.span.start && other.span.end <= span.end)
            });
        }
        by_kind[usize::from(*writes)].push(touch);
    }
}
