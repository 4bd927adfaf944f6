//! Arithmetic on ranges of integers. On single values it is exact, so it also says what each operation means.

use super::term::{Binary, Input, Integer, Term, TermId, Unary};

/// The integers from `least` to `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the line above covers both")]
pub struct Bounds {
    pub least: i128,
    pub most: i128,
}

impl Bounds {
    /// Anything, which is also the result of an overflow.
    pub const ANY: Self = Self::new(i128::MIN, i128::MAX);

    /// Both ends are included.
    pub const fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    /// One value.
    pub const fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    /// The values of a type.
    #[inline]
    pub const fn of(ty: Integer) -> Self {
        match ty {
            Integer::Signed(bits) => Self::new(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)),
            Integer::Unsigned(bits) => Self::new(0, (1 << bits) - 1),
        }
    }

    /// Its value, if it has just one.
    pub const fn only(self) -> Option<i128> {
        if self.least == self.most { Some(self.least) } else { None }
    }

    /// Whether it has no value.
    pub const fn is_empty(self) -> bool {
        self.least > self.most
    }

    /// Whether all its values are among `other`'s.
    pub const fn is_within(self, other: Self) -> bool {
        other.least <= self.least && self.most <= other.most
    }

    /// The distance between its ends.
    #[inline]
    pub const fn width(self) -> u128 {
        self.most.abs_diff(self.least)
    }

    /// The values that are in both.
    #[must_use]
    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.most.min(other.most))
    }

    /// The values of either, and those between.
    #[must_use]
    #[inline]
    pub fn or(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    /// Itself plus `factor` times `other`.
    #[must_use]
    #[inline]
    pub fn plus(self, factor: i128, other: Self) -> Self {
        let (low, high) = if factor < 0 { (other.most, other.least) } else { (other.least, other.most) };
        let end = |own: i128, theirs| own.checked_add(if factor == 1 { theirs } else { product(factor, theirs)? });
        end(self.least, low).zip(end(self.most, high)).map_or(Self::ANY, |(least, most)| Self::new(least, most))
    }

    /// Its values' low bits as `ty`.
    #[must_use]
    #[inline]
    pub fn wrapped(self, ty: Integer) -> Self {
        if ty.bits() >= 32 && !self.is_empty() && self.is_within(Self::new(0, i32::MAX as i128)) {
            return self;
        }
        let ends = Self::new(ty.wrap(self.least), ty.wrap(self.most));
        if !ends.is_empty() && ends.width() == self.width() { ends } else { Self::of(ty) }
    }

    /// Two to the power of each value.
    #[must_use]
    pub fn power_of_two(self) -> Self {
        if self.is_within(Self::new(0, 64)) { Self::new(1 << self.least, 1 << self.most) } else { Self::ANY }
    }

    /// What an operation on integers gives.
    #[must_use]
    #[inline]
    pub fn apply(self, operation: Binary, other: Self) -> Self {
        let is_positive = other.least > 0;
        let result = match (operation, self.only().zip(other.only())) {
            (Binary::Product, _) if self.least >= 0 && other.least >= 0 => {
                product(self.least, other.least).zip(product(self.most, other.most)).map(|(it, to)| Self::new(it, to))
            }
            (Binary::Product, _) => self.at_corners(other, product),
            (Binary::Floor, _) if is_positive => self.at_corners(other, i128::checked_div_euclid),
            (Binary::Quotient, _) if is_positive || other.most < 0 => self.at_corners(other, i128::checked_div),
            (Binary::Remainder, Some((first, second))) => first.checked_rem(second).map(Self::exactly),
            (Binary::Remainder, _) if is_positive => {
                Some(self.or(Self::exactly(0)).and(Self::new(1 - other.most, other.most - 1)))
            }
            (Binary::And, Some((first, second))) => Some(Self::exactly(first & second)),
            (Binary::Or, Some((first, second))) => Some(Self::exactly(first | second)),
            (Binary::Xor, Some((first, second))) => Some(Self::exactly(first ^ second)),
            (Binary::And | Binary::Or | Binary::Xor, _) => Some(self.bitwise(operation, other)),
            _ => None,
        };
        result.unwrap_or(Self::ANY)
    }

    /// For an operation that only rises, or only falls, along each operand.
    fn at_corners(self, other: Self, operation: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let along = |first| {
            let at = |second| operation(first, second).map(Self::exactly);
            Some(at(other.least)?.or(at(other.most)?))
        };
        Some(along(self.least)?.or(along(self.most)?))
    }

    fn bitwise(self, operation: Binary, other: Self) -> Self {
        let both = self.or(other);
        let ones = i128::MAX >> (both.most.max(!both.least).leading_zeros() - 1);
        match (operation, self.least >= 0, other.least >= 0) {
            (Binary::And, true, true) => Self::new(0, self.most.min(other.most)),
            (Binary::And, true, false) => Self::new(0, self.most),
            (Binary::And, false, true) => Self::new(0, other.most),
            (_, true, true) => Self::new(0, ones.min(self.most.saturating_add(other.most))),
            _ => Self::new(!ones, ones),
        }
    }
}

impl Term {
    /// Its range, given those of its operands. An input's is that of any launch.
    #[inline]
    pub fn bounds(&self, mut of: impl FnMut(TermId) -> Bounds) -> Bounds {
        let truth = |always: bool, never: bool| Bounds::new(always.into(), (!never).into());
        match *self {
            Self::Sum(constant, ref parts) => {
                let add = |sum: Bounds, &(factor, part): &(i64, TermId)| sum.plus(factor.into(), of(part));
                parts.iter().fold(Bounds::exactly(constant.into()), add)
            }
            Self::Input(input) => input.bounds(),
            Self::Unary(operation, value) => match (operation, of(value)) {
                (Unary::Wrap(ty), value) => value.wrapped(ty),
                (Unary::Index, value) => value,
                (Unary::PowerOfTwo, value) => value.power_of_two(),
                (Unary::IsNegative, value) => truth(value.most < 0, value.least >= 0),
                (Unary::IsZero | Unary::Not, value) => {
                    truth(value.only() == Some(0), value.least > 0 || value.most < 0)
                }
                (Unary::ToInteger(_, ty), _) => Bounds::of(ty),
                _ => Bounds::ANY,
            },
            Self::Binary(Binary::Both, first, second) => of(first).apply(Binary::And, of(second)),
            Self::Binary(Binary::IsLess | Binary::IsAtMost, ..) => truth(false, false),
            Self::Binary(operation, first, second) => of(first).apply(operation, of(second)),
            Self::Select(condition, first, second) => match of(condition).only() {
                Some(holds) => of(if holds == 0 { second } else { first }),
                None => of(first).or(of(second)),
            },
        }
    }
}

impl Input {
    /// Its range in any launch.
    #[inline]
    pub const fn bounds(self) -> Bounds {
        match self {
            Self::Parameter(_, ty) | Self::Address(_, ty) | Self::Data(_, ty) | Self::Unsolved(_, ty) => Bounds::of(ty),
            Self::Thread(_) | Self::BlockSide(_) => Bounds::new(0, 1024),
            Self::Block(_) | Self::GridSide(_) | Self::SharedBytes => Bounds::of(Integer::Unsigned(31)),
            Self::Iteration(_) => Bounds::of(Integer::ITERATIONS),
        }
    }
}

/// `checked_mul`, which is slow for 128 bits, but for the usual small numbers.
#[inline]
pub fn product(first: i128, second: i128) -> Option<i128> {
    match (i64::try_from(first), i64::try_from(second)) {
        (Ok(first), Ok(second)) => Some(i128::from(first) * i128::from(second)),
        _ => first.checked_mul(second),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_holds_every_value_that_its_operands_give() {
        type Reference = fn(i128, i128) -> Option<i128>;
        let operations: [(Binary, Reference); 7] = [
            (Binary::Product, |a, b| Some(a * b)),
            (Binary::Floor, |a, b| (b != 0).then(|| (a as f64 / b as f64).floor() as i128)),
            (Binary::Quotient, i128::checked_div),
            (Binary::Remainder, i128::checked_rem),
            (Binary::And, |a, b| Some(a & b)),
            (Binary::Or, |a, b| Some(a | b)),
            (Binary::Xor, |a, b| Some(a ^ b)),
        ];
        let ranges = || (-5..6).flat_map(|least| (least..6).map(move |most| Bounds::new(least, most)));
        for (first, second) in ranges().flat_map(|first| ranges().map(move |second| (first, second))) {
            let pairs = (first.least..=first.most).flat_map(|a| (second.least..=second.most).map(move |b| (a, b)));
            for (a, b) in pairs {
                for (operation, reference) in operations {
                    let bounds = first.apply(operation, second);
                    assert!(reference(a, b).is_none_or(|it| Bounds::exactly(it).is_within(bounds)), "{operation:?}");
                }
                assert!(Bounds::exactly(a & 3).is_within(first.wrapped(Integer::Unsigned(2))));
            }
        }
    }
}
