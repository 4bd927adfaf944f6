//! Proves or refutes the indexing of one launch, from its kernel's [`Footprint`].
//!
//! Each access goes through up to three stages, and leaves at the first that proves it.
//!
//! 1. **Ranges.** Each term gets a range, which the access's conditions narrow. That is all that a plain kernel needs,
//!    and it is quick enough for sizes that change in every frame.
//! 2. **Linear expressions.** With the launch's values put in, nearly every index is linear in a few variables: the
//!    indices of the thread and the block, the iterations of loops, and quotients. The conditions are inequalities.
//! 3. **Search.** Variables are eliminated until no thread is left that could go outside, or one is found. What is not
//!    linear is first taken to be anything in its range, and is split into cases only if that gives a false alarm.
//!
//! A launch is called wrong only after the terms were worked out again for that one thread, with the data left open.
//!
//! An [`Itemizer`] answers another question, for fusion: which element of each resource is a thread's own.
//!
//! This crate serves `spg-runtime`, which depends on its exact version.

mod conditions;
mod eliminate;
mod evaluate;
mod floats;
mod integers;
mod items;
mod knowledge;
mod launch;
mod linear;
mod ranges;
mod search;

use std::sync::Arc;

use spg_abi::footprint::{Access, Bounds, Effect, Footprint, Input, Place, Target, Term, TermId, Unary};

use self::evaluate::{Evaluator, Workspace};
pub use self::items::{Affine, Itemizer, Items, Touch};
use self::launch::Limits;
pub use self::launch::{Launch, Resource};
use self::ranges::Ranges;
use self::search::Finding;

/// The most steps that a launch may take after the first stage. A step takes about a tenth of a microsecond.
const MAX_EFFORT: i64 = 300_000;
/// The most that the search for one way of going wrong may take, so that the other accesses have their turn.
const MAX_EFFORT_A_SEARCH: i64 = MAX_EFFORT / 4;
/// What each launch gets back of the effort that earlier ones took, for each term. So a hard kernel whose sizes change
/// in every frame ends up unknown, and not slow.
const EFFORT_A_TERM: i64 = 16;

/// Whether a launch stays within its resources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every access does, and is aligned.
    Proved,
    /// The accesses with these indices may not. There are none if the footprint is not whole.
    Unknown(Vec<usize>),
    /// One certainly does not, whatever the data.
    Wrong(Overrun),
}

/// An access outside its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overrun {
    /// Its index in the footprint.
    pub access: usize,
    /// A block that makes it.
    pub block: [u32; 3],
    /// The thread in that block.
    pub thread: [u32; 3],
    /// Its offset or coordinates.
    pub at: [i128; 3],
}

/// Judges the launches of one kernel.
pub struct Prover {
    footprint: Arc<Footprint>,
    /// For each access, whether data can plainly take it anywhere.
    is_open: Vec<bool>,
    ranges: Ranges,
    workspaces: [Workspace; 2],
    effort: i64,
}

impl Prover {
    /// One for the kernel with this footprint.
    pub fn new(footprint: Arc<Footprint>) -> Self {
        Self {
            is_open: footprint.accesses.iter().map(|access| is_open(&footprint, access)).collect(),
            ranges: Ranges::new(&footprint),
            workspaces: [Workspace::new(&footprint), Workspace::new(&footprint)],
            effort: MAX_EFFORT,
            footprint,
        }
    }

    /// Lets the next launch take as long as a first one may.
    pub fn refresh(&mut self) {
        self.effort = MAX_EFFORT;
    }

    /// The verdict, if the first stage is all that it takes.
    pub fn judge_quickly(&mut self, launch: &Launch<'_>) -> Option<Verdict> {
        let unproved = self.ranges.unproved(&self.footprint, launch);
        unproved.iter().all(|&index| self.is_open[index]).then(|| self.verdict(unproved))
    }

    /// The verdict on `launch`.
    pub fn judge(&mut self, launch: &Launch<'_>) -> Verdict {
        self.effort = MAX_EFFORT.min(self.effort.max(0) + EFFORT_A_TERM * self.footprint.terms.len() as i64);
        let mut doubtful = self.ranges.unproved(&self.footprint, launch);
        self.drop_linearly_proved(launch, &mut doubtful);
        let mut unproved = Vec::new();
        for index in doubtful {
            match if self.is_open[index] { Finding::Perhaps } else { self.search_outside(launch, index) } {
                Finding::Never => {}
                Finding::Perhaps => unproved.push(index),
                Finding::Certainly(overrun) => {
                    self.refresh();
                    return Verdict::Wrong(overrun);
                }
            }
        }
        self.verdict(unproved)
    }

    /// Whether `launch` may write a byte of the resource in `slot`: the one at this offset, or at these coordinates.
    pub fn may_write(&mut self, launch: &Launch<'_>, slot: usize, byte: [usize; 3]) -> bool {
        self.refresh();
        let footprint = self.footprint.clone();
        let may_write = |(index, access): (usize, &Access)| {
            let reach = [access.bytes.max(1) - 1, 0, 0].map(i128::from);
            let covers = |axis: usize| Bounds::new(byte[axis] as i128 - reach[axis], byte[axis] as i128);
            let goal: Vec<_> = access.place.terms().iter().copied().zip((0..3).map(covers)).collect();
            match footprint.targets[access.target] {
                _ if access.effect == Effect::Read => false,
                // Past the edge it may be clamped onto the byte.
                Target::Slot(own) if own == slot => {
                    matches!(access.place, Place::Surface { traps: false, .. })
                        || self.search(launch, index, &goal) != Finding::Never
                }
                _ => false,
            }
        };
        footprint.may_write_anywhere() || footprint.accesses.iter().enumerate().any(may_write)
    }

    /// Whether some thread of `launch` may make the access with this index.
    pub fn may_make(&mut self, launch: &Launch<'_>, access: usize) -> bool {
        self.refresh();
        self.search(launch, access, &[]) != Finding::Never
    }

    fn verdict(&self, unproved: Vec<usize>) -> Verdict {
        if unproved.is_empty() && self.footprint.is_whole { Verdict::Proved } else { Verdict::Unknown(unproved) }
    }

    /// The second stage. Accesses under the same conditions share their work.
    fn drop_linearly_proved(&mut self, launch: &Launch<'_>, doubtful: &mut Vec<usize>) {
        let footprint = &*self.footprint;
        let (mut evaluator, mut assumed) = (Evaluator::new(footprint, launch, &[], &mut self.workspaces[0]), None);
        doubtful.retain(|&index| {
            let access = &footprint.accesses[index];
            if evaluator.steps > self.effort {
                return true;
            }
            if assumed
                .replace(access.condition)
                .is_some_and(|it| !Term::extends(&footprint.terms, access.condition, it))
            {
                evaluator.forget();
            }
            evaluator.assume(access.condition, true);
            let limits = Limits::of(footprint, launch, access);
            let is_within = limits.is_some_and(|it| it.all().all(|(term, bounds)| evaluator.is_within(term, bounds)));
            !is_within && !evaluator.is_impossible()
        });
        self.effort -= evaluator.steps;
    }

    fn search_outside(&mut self, launch: &Launch<'_>, index: usize) -> Finding {
        let access = &self.footprint.accesses[index];
        let Some(limits) = Limits::of(&self.footprint, launch, access) else {
            let is_fault = matches!(self.footprint.targets[access.target], Target::FailedCheck(_));
            return self.search(launch, index, &[]).certain_if(is_fault);
        };
        let mut finding = Finding::Never;
        for (limit, is_edge) in limits.edges.map(|edge| (edge, true)).into_iter().chain([(limits.alignment, false)]) {
            let Some((term, within)) = limit else { continue };
            for outside in [Bounds::new(within.most + 1, i128::MAX), Bounds::new(i128::MIN, within.least - 1)] {
                match self.search(launch, index, &[(term, outside)]).certain_if(is_edge) {
                    Finding::Never => {}
                    Finding::Perhaps => finding = Finding::Perhaps,
                    certain => return certain,
                }
            }
        }
        finding
    }
}

/// Whether it has no known target, or adds in a whole word of data that nothing else in it speaks of, as a plain gather
/// does.
fn is_open(footprint: &Footprint, access: &Access) -> bool {
    let (mut added, mut words, mut others) = (access.place.terms().to_vec(), Vec::new(), vec![access.condition]);
    while let Some(id) = added.pop() {
        match footprint.terms[id.index()] {
            Term::Sum(_, ref parts) => added.extend(parts.iter().map(|part| part.1)),
            Term::Unary(Unary::Wrap(ty), value) if ty.bits() >= 32 => added.push(value),
            Term::Input(Input::Data(_, ty)) if ty.bits() >= 32 => words.push(id),
            _ => others.push(id),
        }
    }
    let is_free = |word: &TermId| {
        others.iter().all(|other| other < word) || !Term::used_by(&footprint.terms, others.clone())[word.index()]
    };
    footprint.targets[access.target] == Target::Unknown || words.iter().max().is_some_and(is_free)
}
