//! The values of terms over a box of items, as far as they are affine. Each loop is in its first iteration.

use spg_abi::footprint::{Binary, Bounds, FloatOperator, Footprint, Input, Precision, Rounding, Term, TermId, Unary};

use super::Affine;
use crate::Launch;

/// Every half of a whole number within these bounds is a float.
const EXACT_HALVES: Bounds = Bounds::new(-(1 << 24), 1 << 24);

#[derive(Clone, Copy)]
enum Value {
    Integer(Affine),
    /// Twice the float.
    Halves(Affine),
}

pub(super) struct Values<'a> {
    pub(super) footprint: &'a Footprint,
    launch: &'a Launch<'a>,
    pub(super) sides: [u32; 3],
    /// The index of each item's thread in the grid.
    index: [Affine; 3],
    follows_loops: bool,
    known: Vec<Option<Option<Value>>>,
    /// What x was first divided by, which may be the length of a row.
    pub(super) divisor_of_x: Option<i64>,
}

impl<'a> Values<'a> {
    /// The threads of a launch that `is_flat` count through the box row by row.
    pub(super) fn new(
        footprint: &'a Footprint,
        launch: &'a Launch<'a>,
        (sides, is_flat): ([u32; 3], bool),
        follows_loops: bool,
    ) -> Self {
        let index = match is_flat {
            true => [Affine::rank(sides), Affine::default(), Affine::default()],
            false => [0, 1, 2].map(|axis| Affine::coordinate(axis, sides)),
        };
        Self {
            footprint,
            launch,
            sides,
            index,
            follows_loops,
            known: vec![None; footprint.terms.len()],
            divisor_of_x: None,
        }
    }

    pub(super) fn integer(&mut self, id: TermId) -> Option<Affine> {
        if let Value::Integer(integer) = self.value(id)? { Some(integer) } else { None }
    }

    /// An integer, or a float rounded down.
    pub(super) fn coordinate(&mut self, id: TermId) -> Option<Affine> {
        match self.value(id)? {
            Value::Integer(integer) => Some(integer),
            Value::Halves(halves) => halves.floor(2, self.sides),
        }
    }

    /// Whether a condition holds, if it is the same for every item.
    pub(super) fn truth(&mut self, id: TermId) -> Option<bool> {
        self.integer(id)?.only().map(|value| value != 0)
    }

    fn value(&mut self, id: TermId) -> Option<Value> {
        if let Some(known) = self.known[id.index()] {
            return known;
        }
        let value = match self.footprint.terms[id.index()] {
            Term::Sum(constant, ref parts) => self.sum(constant, parts).map(Value::Integer),
            Term::Input(Input::Thread(_) | Input::Block(_)) => self.sum(0, &[(1, id)]).map(Value::Integer),
            Term::Input(Input::Iteration(_)) => self.follows_loops.then_some(Value::Integer(Affine::default())),
            Term::Input(input) => constant(self.launch.bounds(self.footprint, input)).map(Value::Integer),
            Term::Unary(operation, operand) => self.unary(operation, operand),
            Term::Binary(Binary::Float(FloatOperator::Add, _), first, second) => {
                match (self.value(first), self.value(second)) {
                    (Some(Value::Halves(first)), Some(Value::Halves(second))) => self.halves(first.plus(1, second)),
                    _ => None,
                }
            }
            Term::Binary(operation, first, second) => self.binary(id, operation, first, second).map(Value::Integer),
            Term::Select(condition, first, second) => self.select(condition, first, second),
        };
        *self.known[id.index()].insert(value)
    }

    /// A thread and its block are affine only together, as its index in the grid.
    fn sum(&mut self, start: i64, parts: &[(i64, TermId)]) -> Option<Affine> {
        let (mut sum, mut threads, mut blocks) = (Affine::constant(start), [0_i64; 3], [0_i64; 3]);
        for &(factor, part) in parts {
            match (&self.footprint.terms[part.index()], self.block_times(part)) {
                (_, Some((axis, times))) => blocks[axis] = blocks[axis].checked_add(factor.checked_mul(times)?)?,
                (&Term::Input(Input::Thread(axis)), _) => threads[axis] = factor,
                _ => sum = sum.plus(factor, self.integer(part)?)?,
            }
        }
        for (axis, (thread, block)) in threads.into_iter().zip(blocks).enumerate() {
            let side = i64::from(self.launch.block[axis]);
            let is_index = self.launch.grid[axis] == 1 || thread.checked_mul(side) == Some(block);
            sum = sum.plus(if side == 1 { block } else { is_index.then_some(thread)? }, self.index[axis])?;
        }
        Some(sum)
    }

    /// If it is a block's index times a number: the axis, and that number.
    fn block_times(&mut self, id: TermId) -> Option<(usize, i64)> {
        let terms = &self.footprint.terms;
        let axis = |id: TermId| if let Term::Input(Input::Block(axis)) = terms[id.index()] { Some(axis) } else { None };
        let Term::Binary(Binary::Product, first, second) = terms[id.index()] else { return Some((axis(id)?, 1)) };
        let (axis, times) = axis(first).map(|axis| (axis, second)).or(axis(second).map(|axis| (axis, first)))?;
        Some((axis, self.integer(times)?.only()?))
    }

    fn unary(&mut self, operation: Unary, operand: TermId) -> Option<Value> {
        let term = &self.footprint.terms[operand.index()];
        match (operation, term) {
            // A parameter's floats may change in every frame, and are not followed.
            (Unary::FloatOfBits(precision), &Term::Sum(bits, ref parts)) if parts.is_empty() => {
                let twice = 2.0
                    * match precision {
                        Precision::Single => f32::from_bits(bits as u32).into(),
                        Precision::Double => f64::from_bits(bits as u64),
                    };
                return self.halves((twice.fract() == 0.0).then_some(Affine::constant(twice as i64)));
            }
            (Unary::FloatOfBits(_), _) => return None,
            (Unary::IsZero, &Term::Input(address @ Input::Address(..))) => {
                let bounds = self.launch.bounds(self.footprint, address);
                return constant(Term::Unary(operation, operand).bounds(|_| bounds)).map(Value::Integer);
            }
            _ => {}
        }
        match (operation, self.value(operand)?) {
            (Unary::Index, value) => Some(value),
            (Unary::ToFloat(_), Value::Integer(integer)) => self.halves(integer.times(2)),
            (Unary::Round(Rounding::Down), Value::Halves(halves)) => self.halves(halves.floor(2, self.sides)?.times(2)),
            (Unary::Wrap(ty), Value::Integer(integer)) => {
                let bounds = integer.bounds(self.sides);
                let shift = ty.wrap(bounds.least) - bounds.least;
                let is_unbroken = ty.wrap(bounds.most) - bounds.most == shift;
                integer.plus(1, constant(Bounds::exactly(shift)).filter(|_| is_unbroken)?).map(Value::Integer)
            }
            (_, Value::Integer(integer)) => {
                constant(Term::Unary(operation, operand).bounds(|_| integer.bounds(self.sides))).map(Value::Integer)
            }
            (_, Value::Halves(_)) => None,
        }
    }

    fn halves(&self, twice: Option<Affine>) -> Option<Value> {
        twice.filter(|twice| twice.bounds(self.sides).is_within(EXACT_HALVES)).map(Value::Halves)
    }

    fn binary(&mut self, id: TermId, operation: Binary, first: TermId, second: TermId) -> Option<Affine> {
        if operation == Binary::Both {
            let holds = match (self.truth(first), self.truth(second)) {
                (Some(false), _) | (_, Some(false)) => false,
                (first, second) => first.and(second)?,
            };
            return Some(Affine::constant(holds.into()));
        }
        if self.block_times(id).is_some() {
            return self.sum(0, &[(1, id)]);
        }
        let (first, second) = (self.integer(first)?, self.integer(second)?);
        let (ours, theirs) = (first.bounds(self.sides), second.bounds(self.sides));
        constant(ours.apply(operation, theirs)).or_else(|| match (operation, first.only(), second.only()) {
            (Binary::Product, Some(factor), _) => second.times(factor),
            (Binary::Product, _, Some(factor)) => first.times(factor),
            (Binary::Floor, _, Some(divisor @ 1..)) => self.divide(first, divisor),
            (Binary::Quotient, _, Some(divisor @ 1..)) if ours.least >= 0 => self.divide(first, divisor),
            (Binary::Remainder, _, Some(divisor @ 1..)) if ours.least >= 0 => self.remainder(first, divisor),
            (Binary::And, Some(mask), _) => self.low_bits(second, mask),
            (Binary::And, _, Some(mask)) => self.low_bits(first, mask),
            _ => None,
        })
    }

    fn divide(&mut self, dividend: Affine, divisor: i64) -> Option<Affine> {
        if dividend == self.index[0] {
            self.divisor_of_x.get_or_insert(divisor);
        }
        dividend.floor(divisor, self.sides)
    }

    fn remainder(&mut self, dividend: Affine, divisor: i64) -> Option<Affine> {
        dividend.plus(-divisor, self.divide(dividend, divisor)?)
    }

    fn low_bits(&mut self, value: Affine, mask: i64) -> Option<Affine> {
        self.remainder(value, mask.checked_add(1).filter(|&size| size > 0 && size & mask == 0)?)
    }

    fn select(&mut self, condition: TermId, first: TermId, second: TermId) -> Option<Value> {
        if let Some(holds) = self.truth(condition) {
            return self.value(if holds { first } else { second });
        }
        // A clamp to the last item picks its other value only where both are equal.
        let Term::Unary(Unary::IsNegative, tested) = self.footprint.terms[condition.index()] else { return None };
        let (tested, first) = (self.integer(tested)?, self.integer(first)?);
        let difference = first.plus(-1, self.integer(second)?)?;
        let is_clamp = tested.bounds(self.sides).most == 0 && (difference == tested || difference.times(-1)? == tested);
        is_clamp.then_some(Value::Integer(first))
    }
}

fn constant(bounds: Bounds) -> Option<Affine> {
    bounds.only()?.try_into().ok().map(Affine::constant)
}
