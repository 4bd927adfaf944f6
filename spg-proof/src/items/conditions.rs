//! Which items make an access.

use spg_abi::footprint::{Binary, Term, TermId, Unary};

use super::values::Values;

/// How many terms are looked at to show that one of several conditions holds.
const MAX_STEPS: u32 = 2000;

impl Values<'_> {
    /// Shortens `sides` to leave out items for which a condition is not as it `holds`.
    pub(super) fn narrow(&mut self, condition: TermId, holds: bool, sides: &mut [u32; 3]) {
        if let Some(truth) = self.truth(condition) {
            return if truth != holds {
                *sides = [0; 3]
            };
        }
        match self.footprint.terms[condition.index()] {
            Term::Unary(Unary::Not, inner) => self.narrow(inner, !holds, sides),
            Term::Binary(Binary::Both, first, second) => {
                for (one, other) in [(first, second), (second, first)] {
                    if holds || self.truth(other) == Some(true) {
                        self.narrow(one, holds, sides);
                    }
                }
            }
            Term::Unary(Unary::IsNegative, tested) => {
                let Some(tested) = self.integer(tested) else { return };
                // Either way it says that something is below zero, which is least at the first item.
                let (sign, shift) = if holds { (1, 0) } else { (-1, -1) };
                let (start, steps) =
                    (sign * i128::from(tested.start) + shift, tested.steps.map(|it| sign * i128::from(it)));
                for (side, step) in sides.iter_mut().zip(steps).filter(|(_, step)| *step > 0) {
                    if steps.iter().all(|&step| step >= 0) {
                        *side = (-start.div_euclid(step)).clamp(0, (*side).into()) as u32;
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether each item meets one of these conditions, whatever the data.
    pub(super) fn one_holds(&mut self, conditions: &[TermId]) -> bool {
        Cases { values: self, assumed: Vec::new(), steps: 0 }.one_holds(conditions)
    }
}

struct Cases<'v, 'a> {
    values: &'v mut Values<'a>,
    assumed: Vec<(TermId, bool)>,
    steps: u32,
}

impl Cases<'_, '_> {
    fn one_holds(&mut self, conditions: &[TermId]) -> bool {
        let mut open = None;
        for &condition in conditions {
            match self.truth(condition) {
                Ok(true) => return true,
                Ok(false) => {}
                Err(test) => open = Some(test),
            }
        }
        let Some(test) = open.filter(|_| self.steps < MAX_STEPS) else { return false };
        [true, false].into_iter().all(|outcome| {
            self.assumed.push((test, outcome));
            let holds = self.one_holds(conditions);
            self.assumed.pop();
            holds
        })
    }

    /// The error is a test that it still depends on.
    fn truth(&mut self, condition: TermId) -> Result<bool, TermId> {
        self.steps += 1;
        let assumed = self.assumed.iter().find(|(test, _)| *test == condition).map(|&(_, outcome)| outcome);
        if let Some(known) = self.values.truth(condition).or(assumed) {
            return Ok(known);
        }
        match self.values.footprint.terms[condition.index()] {
            _ if self.steps >= MAX_STEPS => Err(condition),
            Term::Unary(Unary::Not, inner) => self.truth(inner).map(|holds| !holds),
            Term::Binary(Binary::Both, first, second) => match (self.truth(first), self.truth(second)) {
                (Ok(false), _) | (_, Ok(false)) => Ok(false),
                (first, second) => first.and(second),
            },
            _ => Err(condition),
        }
    }
}
