//! The first stage: a range for each term, narrowed by the conditions of an access.

use spg_abi::footprint::{Binary, Bounds, Footprint, Term, TermId, Unary};

use crate::launch::{Launch, Limits};

pub(crate) struct Ranges {
    /// For each term, its range and the round in which that was found.
    found: Vec<(u64, Bounds)>,
    /// Counts the times that the assumptions were dropped.
    round: u64,
    is_impossible: bool,
}

struct Round<'a> {
    footprint: &'a Footprint,
    launch: &'a Launch<'a>,
    ranges: &'a mut Ranges,
}

impl Ranges {
    pub(crate) fn new(footprint: &Footprint) -> Self {
        Self { found: vec![(0, Bounds::ANY); footprint.terms.len()], round: 0, is_impossible: false }
    }

    /// The accesses that ranges do not prove.
    pub(crate) fn unproved(&mut self, footprint: &Footprint, launch: &Launch<'_>) -> Vec<usize> {
        let (mut round, mut assumed, mut unproved) = (Round { footprint, launch, ranges: self }, None, Vec::new());
        for (index, access) in footprint.accesses.iter().enumerate() {
            let limits = Limits::of(footprint, launch, access);
            if limits.as_ref().is_some_and(|limits| limits.all().next().is_none()) {
                continue;
            }
            if assumed != Some(access.condition) {
                if assumed
                    .replace(access.condition)
                    .is_none_or(|it| !Term::extends(&footprint.terms, access.condition, it))
                {
                    (round.ranges.round, round.ranges.is_impossible) = (round.ranges.round + 1, false);
                }
                round.restrict(access.condition, Bounds::exactly(1));
            }
            let is_within = limits.is_some_and(|it| it.all().all(|(term, bounds)| round.of(term).is_within(bounds)));
            if !is_within && !round.ranges.is_impossible {
                unproved.push(index);
            }
        }
        unproved
    }
}

impl Round<'_> {
    #[inline]
    fn of(&mut self, id: TermId) -> Bounds {
        if self.ranges.found[id.index()].0 != self.ranges.round {
            self.find(id);
        }
        self.ranges.found[id.index()].1
    }

    fn find(&mut self, id: TermId) {
        let range = match self.footprint.terms[id.index()] {
            Term::Input(input) => self.launch.bounds(self.footprint, input),
            ref term => term.bounds(|operand| self.of(operand)),
        };
        self.ranges.found[id.index()] = (self.ranges.round, range);
    }

    /// Assumes that a term is within `range`, and passes on what that says of its operands.
    fn restrict(&mut self, id: TermId, range: Bounds) {
        let term = &self.footprint.terms[id.index()];
        match (term, range.only()) {
            (&Term::Unary(Unary::Not, inner), Some(holds)) => return self.restrict(inner, Bounds::exactly(1 - holds)),
            (&Term::Unary(Unary::IsNegative, value), Some(0)) => {
                return self.restrict(value, Bounds::new(0, i128::MAX));
            }
            (&Term::Unary(Unary::IsNegative, value), Some(1)) => {
                return self.restrict(value, Bounds::new(i128::MIN, -1));
            }
            (&Term::Unary(Unary::IsZero, value), Some(1)) => return self.restrict(value, Bounds::exactly(0)),
            (&Term::Binary(Binary::Both, first, second), Some(1)) => {
                if self.ranges.found[id.index()] != (self.ranges.round, range) {
                    self.restrict(first, range);
                    self.restrict(second, range);
                    self.ranges.found[id.index()] = (self.ranges.round, range);
                }
                return;
            }
            _ => {}
        }
        let before = self.of(id);
        let after = before.and(range);
        self.ranges.is_impossible |= after.is_empty();
        if after == before || after.is_empty() {
            return;
        }
        self.ranges.found[id.index()].1 = after;
        match *term {
            Term::Unary(Unary::Wrap(ty), value) if self.of(value).wrapped(ty) == self.of(value) => {
                self.restrict(value, after)
            }
            // No part can be further from an end of its own than the sum may be from its end.
            Term::Sum(_, ref parts) => {
                let whole = term.bounds(|part| self.of(part));
                let spare = after.most.checked_sub(whole.least).zip(whole.most.checked_sub(after.least));
                let Some((up, down)) = spare.filter(|_| whole != Bounds::ANY) else { return };
                for &(factor, part) in parts.iter().filter(|part| part.0.unsigned_abs() == 1) {
                    let (own, (up, down)) = (self.of(part), if factor > 0 { (up, down) } else { (down, up) });
                    if own.only().is_none() {
                        self.restrict(part, Bounds::new(own.most.saturating_sub(down), own.least.saturating_add(up)));
                    }
                }
            }
            _ => {}
        }
    }
}
