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
    /// On its way to a thread's index in the grid, in which the blocks cancel.
    Mixed(Mixed),
}

/// A number for each item, plus one for each block, which is 0 for the first.
#[derive(Clone, Copy, Default)]
struct Mixed {
    items: Affine,
    blocks: Affine,
}

impl Mixed {
    fn plus(self, factor: i64, other: Self) -> Option<Self> {
        Some(Self { items: self.items.plus(factor, other.items)?, blocks: self.blocks.plus(factor, other.blocks)? })
    }

    fn value(self) -> Value {
        if self.blocks == Affine::default() { Value::Integer(self.items) } else { Value::Mixed(self) }
    }
}

impl From<Affine> for Mixed {
    fn from(items: Affine) -> Self {
        Self { items, ..Self::default() }
    }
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
    pub(super) divisor_of_x: Option<u32>,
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
            Value::Mixed(_) => None,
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
            Term::Sum(constant, ref parts) => self.sum(constant, parts).map(Mixed::value),
            Term::Input(Input::Block(axis)) => Some(self.block(axis).value()),
            Term::Input(Input::Thread(axis)) => {
                let side = i64::from(self.launch.block[axis]);
                Mixed::from(self.index[axis]).plus(-side, self.block(axis)).map(Mixed::value)
            }
            Term::Input(Input::Iteration(_)) => self.follows_loops.then_some(Value::Integer(Affine::default())),
            Term::Input(input) => constant(self.launch.bounds(self.footprint, input)).map(Value::Integer),
            Term::Unary(operation, operand) => self.unary(operation, operand),
            Term::Binary(Binary::Float(FloatOperator::Add, _), first, second) => {
                match (self.value(first), self.value(second)) {
                    (Some(Value::Halves(first)), Some(Value::Halves(second))) => self.halves(first.plus(1, second)),
                    _ => None,
                }
            }
            Term::Binary(operation, first, second) => self.binary(operation, first, second),
            Term::Select(condition, first, second) => self.select(condition, first, second),
        };
        *self.known[id.index()].insert(value)
    }

    fn block(&self, axis: usize) -> Mixed {
        match self.launch.block[axis] {
            1 => self.index[axis].into(),
            _ => Mixed { blocks: Affine::coordinate(axis, self.launch.grid), ..Mixed::default() },
        }
    }

    fn sum(&mut self, start: i64, parts: &[(i64, TermId)]) -> Option<Mixed> {
        parts.iter().try_fold(Affine::constant(start).into(), |sum: Mixed, &(factor, part)| match self.value(part)? {
            Value::Integer(integer) => sum.plus(factor, integer.into()),
            Value::Mixed(mixed) => sum.plus(factor, mixed),
            Value::Halves(_) => None,
        })
    }

    /// Itself, if it keeps within these bounds.
    fn within(&self, mixed: Mixed, bounds: Bounds) -> Option<Mixed> {
        let own = mixed.items.bounds(self.sides).plus(1, mixed.blocks.bounds(self.launch.grid));
        own.is_within(bounds).then_some(mixed)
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
            (Unary::Wrap(ty), Value::Mixed(mixed)) => self.within(mixed, Bounds::of(ty)).map(Value::Mixed),
            _ => None,
        }
    }

    fn halves(&self, twice: Option<Affine>) -> Option<Value> {
        twice.filter(|twice| twice.bounds(self.sides).is_within(EXACT_HALVES)).map(Value::Halves)
    }

    fn binary(&mut self, operation: Binary, first: TermId, second: TermId) -> Option<Value> {
        if operation == Binary::Both {
            let holds = match (self.truth(first), self.truth(second)) {
                (Some(false), _) | (_, Some(false)) => false,
                (first, second) => first.and(second)?,
            };
            return Some(Value::Integer(Affine::constant(holds.into())));
        }
        let (mixed, number) = match (self.value(first)?, self.value(second)?) {
            (Value::Integer(first), Value::Integer(second)) => {
                return self.of_integers(operation, first, second).map(Value::Integer);
            }
            (Value::Mixed(mixed), Value::Integer(number)) => (mixed, number.only()?),
            (Value::Integer(number), Value::Mixed(mixed)) if operation != Binary::Floor => (mixed, number.only()?),
            _ => return None,
        };
        let result = match operation {
            Binary::Product => Mixed::default().plus(number, mixed),
            // `__mul24` cuts its factors short in these two ways.
            Binary::And if is_mask(number) => self.within(mixed, Bounds::new(0, number.into())),
            Binary::Floor if number > 0 && mixed.blocks.steps.iter().all(|step| step % number == 0) => Some(Mixed {
                items: mixed.items.floor(number, self.sides)?,
                blocks: mixed.blocks.floor(number, self.launch.grid)?,
            }),
            _ => None,
        };
        result.map(Mixed::value)
    }

    fn of_integers(&mut self, operation: Binary, first: Affine, second: Affine) -> Option<Affine> {
        let (ours, theirs) = (first.bounds(self.sides), second.bounds(self.sides));
        constant(ours.apply(operation, theirs)).or_else(|| match (operation, first.only(), second.only()) {
            (Binary::Product, Some(factor), _) => second.times(factor),
            (Binary::Product, _, Some(factor)) => first.times(factor),
            (Binary::Floor, _, Some(divisor @ 1..)) => self.divide(first, divisor),
            (Binary::Quotient, _, Some(divisor @ 1..)) if ours.least >= 0 => self.divide(first, divisor),
            (Binary::Remainder, _, Some(divisor @ 1..)) if ours.least >= 0 => self.remainder(first, divisor),
            (Binary::And, Some(mask), _) if is_mask(mask) => self.remainder(second, mask + 1),
            (Binary::And, _, Some(mask)) if is_mask(mask) => self.remainder(first, mask + 1),
            _ => None,
        })
    }

    fn divide(&mut self, dividend: Affine, divisor: i64) -> Option<Affine> {
        if dividend == self.index[0] {
            self.divisor_of_x = self.divisor_of_x.or(divisor.try_into().ok());
        }
        dividend.floor(divisor, self.sides)
    }

    fn remainder(&mut self, dividend: Affine, divisor: i64) -> Option<Affine> {
        dividend.plus(-divisor, self.divide(dividend, divisor)?)
    }

    fn select(&mut self, condition: TermId, first: TermId, second: TermId) -> Option<Value> {
        if let Some(holds) = self.truth(condition) {
            return self.value(if holds { first } else { second });
        }
        let first = self.integer(first)?;
        let difference = first.plus(-1, self.integer(second)?)?;
        if difference.only() == Some(0) {
            return Some(Value::Integer(first));
        }
        // A clamp to the last item picks its other value only where both are equal.
        let Term::Unary(Unary::IsNegative, tested) = self.footprint.terms[condition.index()] else { return None };
        let tested = self.integer(tested)?;
        let is_clamp = tested.bounds(self.sides).most == 0 && (difference == tested || difference.times(-1)? == tested);
        is_clamp.then_some(Value::Integer(first))
    }
}

/// Whether its ones are the lowest bits.
fn is_mask(number: i64) -> bool {
    (0..i64::MAX).contains(&number) && number & (number + 1) == 0
}

fn constant(bounds: Bounds) -> Option<Affine> {
    bounds.only()?.try_into().ok().map(Affine::constant)
}
