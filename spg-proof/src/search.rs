//! Looking for a thread whose access meets a goal, case by case.

use spg_abi::footprint::{Access, Bounds, Input, Term, TermId};

use crate::eliminate::{Solutions, solve};
use crate::evaluate::{Evaluator, Guess, Split};
use crate::launch::Launch;
use crate::{MAX_EFFORT_A_SEARCH, Overrun, Prover};

/// Ranges that some terms lie in.
type Case = Vec<(TermId, Bounds)>;

/// Whether a thread's access meets the goal.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Finding {
    Never,
    Perhaps,
    Certainly(Overrun),
}

impl Finding {
    pub(crate) fn certain_if(self, is_fault: bool) -> Self {
        if matches!(self, Self::Certainly(_)) && !is_fault { Self::Perhaps } else { self }
    }
}

impl Prover {
    /// The goal is that the access at `index` is made, with these terms in these ranges.
    pub(crate) fn search(&mut self, launch: &Launch<'_>, index: usize, goal: &[(TermId, Bounds)]) -> Finding {
        let footprint = &*self.footprint;
        let (access, [for_cases, for_threads]) = (&footprint.accesses[index], &mut self.workspaces);
        let (mut cases, limit) = (vec![goal.to_vec()], 0.max(self.effort - MAX_EFFORT_A_SEARCH));
        while let Some(case) = cases.pop() {
            if self.effort <= limit {
                return Finding::Perhaps;
            }
            let mut all = Evaluator::new(footprint, launch, &case, for_cases);
            all.assume(access.condition, true);
            goal.iter().for_each(|&(term, _)| all.prepare(term));
            self.effort -= all.steps + case.len() as i64;
            let mut steps = 0;
            let solutions = solve(all.space.known.clone(), &mut steps);
            self.effort -= steps + 3 * all.steps;
            let points = match solutions {
                Solutions::None => continue,
                Solutions::TooHard => return Finding::Perhaps,
                Solutions::About(points) => points,
            };

            for point in points.iter().filter(|_| !launch.is_counted) {
                let thread = all.inputs_at(point, |input| {
                    !matches!(input, Input::Data(..) | Input::Unsolved(..) | Input::Address(..))
                });
                let mut one = Evaluator::new(footprint, launch, &thread, for_threads);
                if one.meets(access, goal) == Some(true) {
                    return Finding::Certainly(one.overrun(index, access, &thread));
                }
            }
            let with_data = all.inputs_at(&points[0], |_| true);
            let mut one = Evaluator::new(footprint, launch, &with_data, for_threads);
            let is_false_alarm = one.meets(access, goal) == Some(false);
            let Some(Split { term, at, .. }) = is_false_alarm.then(|| all.split(&points[0], &mut one)).flatten() else {
                return Finding::Perhaps;
            };
            let halves = [Bounds::new(at + 1, i128::MAX), Bounds::new(i128::MIN, at)];
            cases.extend(halves.map(|half| [&case[..], &[(term, half)]].concat()));
        }
        Finding::Never
    }
}

impl Evaluator<'_> {
    /// The case in which the chosen inputs have their values at `point`.
    fn inputs_at(&self, point: &[i128], is_chosen: impl Fn(Input) -> bool) -> Case {
        let inputs =
            self.space.inputs.iter().filter(|(id, _)| matches!(*self.term(*id), Term::Input(it) if is_chosen(it)));
        inputs.filter_map(|(id, value)| Some((*id, Bounds::exactly(value.at(point)?)))).collect()
    }

    /// Whether the access is made and meets the goal, if that is the same throughout the case. Nothing is assumed.
    fn meets(&mut self, access: &Access, goal: &[(TermId, Bounds)]) -> Option<bool> {
        let mut is_certain = match self.truth(access.condition) {
            Some(false) => return Some(false),
            truth => truth.is_some(),
        };
        for &(term, wanted) in goal {
            let range = self.bounds(term);
            if range.and(wanted).is_empty() {
                return Some(false);
            }
            is_certain &= range.is_within(wanted);
        }
        (is_certain && !self.is_impossible()).then_some(true)
    }

    fn overrun(&mut self, index: usize, access: &Access, thread: &[(TermId, Bounds)]) -> Overrun {
        let value = |input| thread.iter().find(|it| *self.term(it.0) == Term::Input(input)).map_or(0, |it| it.1.least);
        let along = |input: fn(usize) -> Input| [0, 1, 2].map(|axis| value(input(axis)) as u32);
        let (block, thread, mut at) = (along(Input::Block), along(Input::Thread), [0; 3]);
        for (at, &term) in at.iter_mut().zip(access.place.terms()) {
            // Where data decides how far outside it is, the nearest stands for all.
            let range = self.bounds(term);
            *at = 0.max(range.least).min(range.most);
        }
        Overrun { access: index, block, thread, at }
    }

    /// Two cases that help to rule out `point`, which `one` has shown to do no harm.
    fn split(&mut self, point: &[i128], one: &mut Evaluator<'_>) -> Option<Split> {
        let is_wrong = |guess: &&Guess| {
            guess.value.at(point).is_none_or(|value| !Bounds::exactly(value).is_within(one.bounds(guess.term)))
        };
        let wrong: Vec<Split> = self.space.guesses.iter().filter(is_wrong).map(|guess| guess.split).collect();
        // A choice comes before any halving, since it often makes a factor or a divisor a constant.
        let all = self.space.guesses.iter().map(|guess| guess.split);
        let choice = all.chain(wrong.iter().copied()).rfind(|split| !split.is_halving);
        let inputs: Vec<TermId> = self.space.inputs.iter().map(|input| input.0).collect();
        choice.or(wrong.first().copied()).or_else(|| self.halving(inputs))
    }
}
