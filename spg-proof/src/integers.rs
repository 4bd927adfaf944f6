//! Operations on integers, kept linear wherever that is exact.

use spg_abi::footprint::{Binary, Bounds, Integer, Term, TermId, Unary};

use crate::evaluate::{Evaluator, Split};
use crate::linear::Linear;

/// A value that may wrap round more often than this is a hash, and not an index.
const MAX_WRAPS: u128 = 64;

impl Evaluator<'_> {
    /// The value of a term that is no input.
    pub(crate) fn compute(&mut self, id: TermId) -> Linear {
        let exact = match *self.term(id) {
            Term::Sum(constant, ref parts) => {
                let mut sum = Linear::constant(constant.into());
                let add = |&(factor, part): &(i64, TermId)| {
                    self.prepare(part);
                    sum.add(factor.into(), self.prepared(part).0)
                };
                parts.iter().try_for_each(add).map(|()| sum)
            }
            Term::Unary(Unary::Wrap(ty), value) => return self.wrap(id, value, ty),
            Term::Unary(Unary::Index, value) => return self.integer(value),
            Term::Unary(Unary::PowerOfTwo, power) => {
                let (range, split) = (self.bounds(power).power_of_two(), self.halving([power]));
                return self.guess(id, range, split);
            }
            Term::Unary(Unary::ToInteger(precision, ty), value) => {
                let floats = self.float(value);
                let split = self.halving(floats.source);
                return self.guess(id, floats.to_integer(precision, ty), split);
            }
            Term::Select(condition, first, second) => return self.select(id, condition, [first, second]),
            Term::Binary(Binary::Both | Binary::IsLess | Binary::IsAtMost, ..)
            | Term::Unary(Unary::IsNegative | Unary::IsZero | Unary::Not, _) => {
                let truth = self.truth(id).map(|holds| Bounds::exactly(holds.into()));
                let split = self.deciding(id);
                return self.guess(id, truth.unwrap_or(Bounds::new(0, 1)), split);
            }
            Term::Binary(operation, first, second) => return self.binary(id, operation, first, second),
            Term::Unary(..) | Term::Input(_) => None,
        };
        exact.unwrap_or_else(|| self.guess(id, Bounds::ANY, None))
    }

    fn select(&mut self, id: TermId, condition: TermId, [first, second]: [TermId; 2]) -> Linear {
        if let Some(holds) = self.truth(condition) {
            return self.integer(if holds { first } else { second });
        }
        if self.integer(first) == self.integer(second) {
            return self.integer(first);
        }
        let range = self.bounds_if(condition, true, first).or(self.bounds_if(condition, false, second));
        let split = self.deciding(condition);
        self.guess(id, range, split)
    }

    fn wrap(&mut self, id: TermId, operand: TermId, ty: Integer) -> Linear {
        let (fits, mut value) = (Bounds::of(ty), self.integer(operand));
        if self.is_within(operand, fits) {
            return value;
        }
        // An unsigned factor may stand for a small negative one.
        value.constant = Integer::Signed(ty.bits()).wrap(value.constant);
        value.parts.retain(|(_, factor)| {
            *factor = Integer::Signed(ty.bits()).wrap(*factor);
            *factor != 0
        });
        let size = 1 << ty.bits();
        let is_index = self.space.known.bounds(&value).width() >> ty.bits() < MAX_WRAPS;
        let wraps = Linear::sum(-fits.least, [(1, &value)]).filter(|_| is_index).and_then(|it| self.floor(it, size));
        wraps.and_then(|wraps| Linear::sum(0, [(1, &value), (-size, &wraps)])).unwrap_or_else(|| {
            let split = self.halving([operand]);
            self.guess(id, fits, split)
        })
    }

    fn binary(&mut self, id: TermId, operation: Binary, first: TermId, second: TermId) -> Linear {
        if let Some(exact) = self.exactly(operation, first, second) {
            return exact;
        }
        let (ours, theirs) = (self.bounds(first), self.bounds(second));
        let needs_sign = matches!(operation, Binary::Quotient | Binary::Remainder) && ours.least < 0 && ours.most > 0;
        let split = match needs_sign && theirs.only().is_some() {
            true => Some(Split { term: first, at: -1, is_halving: false }),
            false => self.halving([first, second]),
        };
        self.guess(id, ours.apply(operation, theirs), split)
    }

    /// The result, if it is linear.
    fn exactly(&mut self, operation: Binary, first: TermId, second: TermId) -> Option<Linear> {
        let (ours, theirs) = (self.integer(first), self.integer(second));
        let constant = |value: &Linear| self.space.known.rough(value).only();
        match (operation, constant(&ours), constant(&theirs)) {
            (_, Some(_), Some(_)) if operation != Binary::Product => None,
            (Binary::Product, Some(factor), _) => Linear::sum(0, [(factor, &theirs)]),
            (Binary::Product, _, Some(factor)) => Linear::sum(0, [(factor, &ours)]),
            (Binary::Floor, _, Some(divisor @ 1..)) => self.floor(ours, divisor),
            (Binary::Quotient | Binary::Remainder, _, Some(divisor)) if divisor != 0 => {
                let range = self.bounds(first);
                let sign = (range.least >= 0).then_some(1).or((range.most <= 0).then_some(-1))?;
                let quotient = self.floor(Linear::sum(0, [(sign, &ours)])?, divisor.checked_abs()?)?;
                match operation {
                    Binary::Quotient => Linear::sum(0, [(sign * divisor.signum(), &quotient)]),
                    _ => Linear::sum(0, [(1, &ours), (-sign * divisor.abs(), &quotient)]),
                }
            }
            (Binary::And | Binary::Or | Binary::Xor, our_mask, their_mask) => {
                let shared = match (our_mask, their_mask) {
                    (Some(mask), _) => self.masked(&theirs, mask)?,
                    (_, Some(mask)) => self.masked(&ours, mask)?,
                    _ if self.is_above(&ours, second) || self.is_above(&theirs, first) => Linear::constant(0),
                    _ => return None,
                };
                let twice = if operation == Binary::Xor { -2 } else { -1 };
                let either = || Linear::sum(0, [(1, &ours), (1, &theirs), (twice, &shared)]);
                if operation == Binary::And { Some(shared.clone()) } else { either() }
            }
            _ => None,
        }
    }

    /// Whether every bit that `high` may have is above those of `low`.
    fn is_above(&mut self, high: &Linear, low: TermId) -> bool {
        let zeros = high.common_divisor(high.constant).trailing_zeros().min(64);
        self.is_within(low, Bounds::new(0, (1 << zeros) - 1))
    }

    /// `value & mask`, as what lies between the ends of each run of ones.
    fn masked(&mut self, value: &Linear, mask: i128) -> Option<Linear> {
        let mut ends = Some(mask ^ mask << 1).filter(|ends| ends.count_ones() <= 4 && ends >> 65 == 0)?;
        let (mut result, mut sign) = (Linear::constant(0), 1);
        while ends != 0 {
            let bit = 1 << ends.trailing_zeros();
            result.add(sign * bit, &self.floor(value.clone(), bit)?)?;
            (ends, sign) = (ends - bit, -sign);
        }
        Some(result)
    }

    /// `value / divisor`, rounded down, for a divisor above zero.
    fn floor(&mut self, value: Linear, divisor: i128) -> Option<Linear> {
        let common = value.common_divisor(divisor);
        let range = Some(self.space.known.bounds(&value)).filter(|&range| range != Bounds::ANY)?;
        let range = range.apply(Binary::Floor, Bounds::exactly(divisor));
        let (value, divisor) = (value.divided(common), divisor / common);
        if let Some(only) = range.only() {
            return Some(Linear::constant(only));
        }
        let (mut whole, mut rest) = (value.clone(), value.clone());
        whole.parts.retain(|part| part.1 % divisor == 0);
        rest.parts.retain(|part| part.1 % divisor != 0);
        if let Some(constant) = self.space.known.bounds(&rest).apply(Binary::Floor, Bounds::exactly(divisor)).only() {
            return Some(Linear { constant, ..whole.divided(divisor) });
        }
        if let Some((value, divisor)) = self.plain_division(&value, divisor) {
            return self.floor(value, divisor);
        }
        if let Some((.., known)) = self.space.quotients.iter().find(|it| it.1 == divisor && it.0 == value) {
            return Some(known.clone());
        }
        let quotient = self.space.known.variable(range);
        let remainder = Linear::sum(0, [(1, &value), (-divisor, &quotient)])?;
        self.space.known.restrict(&remainder, Bounds::new(0, divisor - 1));
        self.space.quotients.push((value, divisor, quotient.clone()));
        Some(quotient)
    }

    /// The division by a constant that a compiler has turned into this one, of a product with a large number.
    fn plain_division(&self, value: &Linear, divisor: i128) -> Option<(Linear, i128)> {
        // It may have taken the high half first, and shifted that further.
        let is_half = |it: &&(Linear, i128, Linear)| it.2.parts.first().is_some_and(|part| value.factor(part.0) == 1);
        let (value, divisor) = match self.space.quotients.iter().rfind(is_half) {
            Some((inner, by, half)) => {
                (Linear::sum(0, [(1, inner), (*by, value), (-by, half)])?, divisor.checked_mul(*by)?)
            }
            None => (value.clone(), divisor),
        };
        let large = Some(value.common_divisor(value.constant)).filter(|&large| large > 1 << 8 && large < divisor)?;
        let (dividend, plain) = (value.divided(large), divisor / large + 1);
        let (range, excess) = (self.space.known.bounds(&dividend), large.checked_mul(plain)? - divisor);
        (range.least >= 0 && range.most.checked_mul(excess)? < divisor).then_some((dividend, plain))
    }
}
