//! Deciding conditions, and assuming them.

use spg_abi::footprint::{Binary, Bounds, Term, TermId, Unary};

use crate::evaluate::{Evaluator, Guess, Split, Value};
use crate::linear::Linear;

const NEGATIVE: Bounds = Bounds::new(i128::MIN, -1);
const NOT_NEGATIVE: Bounds = Bounds::new(0, i128::MAX);
const POSITIVE: Bounds = Bounds::new(1, i128::MAX);

impl Evaluator<'_> {
    /// Whether a condition holds, if it is the same throughout the case.
    pub(crate) fn truth(&mut self, id: TermId) -> Option<bool> {
        if let Some(&Value::Condition(known)) = self.remembered(id) {
            return known;
        }
        match *self.term(id) {
            Term::Unary(Unary::Not, inner) => self.truth(inner).map(|holds| !holds),
            Term::Unary(Unary::IsNegative, value) => {
                let range = self.bounds(value);
                (range.most < 0 || range.least >= 0).then_some(range.most < 0)
            }
            Term::Unary(Unary::IsZero, value) => self.is_zero(value),
            Term::Binary(Binary::Both, first, second) => {
                let truth = match self.truth(first) {
                    Some(false) => Some(false),
                    Some(true) => self.truth(second),
                    None => self.truth(second).filter(|holds| !holds),
                };
                self.remember(id, Value::Condition(truth));
                truth
            }
            Term::Binary(test @ (Binary::IsLess | Binary::IsAtMost), first, second) => {
                self.float(first).compare(self.float(second), test == Binary::IsLess)
            }
            _ => self.is_zero(id).map(|is_zero| !is_zero),
        }
    }

    fn is_zero(&mut self, value: TermId) -> Option<bool> {
        let range = self.bounds(value);
        if range.only() == Some(0) { Some(true) } else { (range.least > 0 || range.most < 0).then_some(false) }
    }

    /// Narrows the case to where a condition holds, or to where it does not.
    pub(crate) fn assume(&mut self, id: TermId, holds: bool) {
        if let Some(&Value::Condition(Some(known))) = self.remembered(id) {
            self.space.known.is_impossible |= known != holds;
            return;
        }
        match *self.term(id) {
            _ if self.is_impossible() => return,
            Term::Unary(Unary::Not, inner) => return self.assume(inner, !holds),
            Term::Unary(Unary::IsNegative, value) => self.restrict(value, if holds { NEGATIVE } else { NOT_NEGATIVE }),
            Term::Unary(Unary::IsZero, value) if holds => self.restrict(value, Bounds::exactly(0)),
            Term::Unary(Unary::IsZero, value) => match self.bounds(value) {
                range if range.least >= 0 => self.restrict(value, POSITIVE),
                range if range.most <= 0 => self.restrict(value, NEGATIVE),
                _ => self.assume_unseen(id),
            },
            Term::Binary(Binary::Both, first, second) if holds => {
                self.assume(first, true);
                self.assume(second, true);
            }
            Term::Binary(Binary::Both, first, second) => match (self.truth(first), self.truth(second)) {
                (Some(false), _) | (_, Some(false)) => {}
                (Some(true), _) => self.assume(second, false),
                (_, Some(true)) => self.assume(first, false),
                (None, None) => self.assume_unseen(id),
            },
            Term::Binary(Binary::IsLess | Binary::IsAtMost, first, second) => {
                self.space.known.is_impossible |= self.truth(id) == Some(!holds);
                for compared in [first, second] {
                    let narrowed = self.float_if(id, holds, compared);
                    self.remember(compared, Value::Float(narrowed));
                }
                let sources = [self.float(first).source, self.float(second).source];
                let split = self.halving(sources.into_iter().flatten());
                let value = Linear::constant(holds.into());
                self.space.guesses.extend(split.map(|split| Guess { term: id, value, split }));
            }
            _ => return self.restrict(id, Bounds::exactly(holds.into())),
        }
        self.remember(id, Value::Condition(Some(holds)));
    }

    /// Takes a condition to fail, although no linear inequality says so.
    fn assume_unseen(&mut self, id: TermId) {
        let split = self.deciding(id);
        self.space.guesses.extend(split.map(|split| Guess { term: id, value: Linear::constant(0), split }));
    }

    /// Two cases that settle a part of a condition that is open.
    pub(crate) fn deciding(&mut self, id: TermId) -> Option<Split> {
        let split = |term, at| Some(Split { term, at, is_halving: false });
        match *self.term(id) {
            _ if self.truth(id).is_some() => None,
            Term::Unary(Unary::Not, inner) => self.deciding(inner),
            Term::Unary(Unary::IsNegative, value) => split(value, -1),
            Term::Unary(Unary::IsZero, value) => split(value, if self.bounds(value).least < 0 { -1 } else { 0 }),
            Term::Binary(Binary::Both, first, second) => {
                let is_open = self.truth(first).is_none();
                self.deciding(if is_open { first } else { second })
            }
            Term::Binary(Binary::IsLess | Binary::IsAtMost, first, second) => {
                let sources = [self.float(first).source, self.float(second).source];
                self.halving(sources.into_iter().flatten())
            }
            _ => split(id, 0),
        }
    }

    /// The range of `value` where a condition holds, or where it does not.
    pub(crate) fn bounds_if(&mut self, condition: TermId, holds: bool, value: TermId) -> Bounds {
        let plain = self.bounds(value);
        let row = match *self.term(condition) {
            Term::Unary(Unary::Not, inner) => return self.bounds_if(inner, !holds, value),
            Term::Unary(Unary::IsNegative, tested) if holds => Linear::sum(-1, [(-1, &self.integer(tested))]),
            Term::Unary(Unary::IsNegative, tested) => Some(self.integer(tested)),
            _ => None,
        };
        let (value, known) = (&self.integer(value), &self.space.known);
        let beside = |sign: i128| Some(known.bounds(&Linear::sum(0, [(1, value), (sign, row.as_ref()?)])?));
        let (least, most) = (beside(-1).unwrap_or(plain).least, beside(1).unwrap_or(plain).most);
        plain.and(Bounds::new(least, most))
    }
}
