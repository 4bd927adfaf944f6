//! Linear expressions. Arithmetic that overflows gives `None`.

use smallvec::{SmallVec, smallvec};
use spg_abi::footprint::product;

/// An index into what is known of the variables.
pub(crate) type Variable = usize;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Linear {
    pub(crate) constant: i128,
    /// In order, and with no factor of zero.
    pub(crate) parts: SmallVec<[(Variable, i128); 4]>,
}

impl Linear {
    pub(crate) fn constant(constant: i128) -> Self {
        Self { constant, parts: SmallVec::new() }
    }

    pub(crate) fn variable(variable: Variable) -> Self {
        Self { constant: 0, parts: smallvec![(variable, 1)] }
    }

    pub(crate) fn factor(&self, variable: Variable) -> i128 {
        self.parts.iter().find(|part| part.0 == variable).map_or(0, |part| part.1)
    }

    /// Adds `factor` times `other`.
    pub(crate) fn add(&mut self, factor: i128, other: &Self) -> Option<()> {
        self.constant = self.constant.checked_add(product(factor, other.constant)?)?;
        for &(variable, theirs) in other.parts.iter().filter(|_| factor != 0) {
            let (added, at) = (product(factor, theirs)?, self.parts.partition_point(|part| part.0 < variable));
            match self.parts.get_mut(at).filter(|part| part.0 == variable) {
                Some((_, own)) if own.checked_add(added)? == 0 => drop(self.parts.remove(at)),
                Some((_, own)) => *own += added,
                None => self.parts.insert(at, (variable, added)),
            }
        }
        Some(())
    }

    /// `constant`, plus each expression times its factor.
    pub(crate) fn sum<const N: usize>(constant: i128, parts: [(i128, &Self); N]) -> Option<Self> {
        let mut sum = Self::constant(constant);
        parts.into_iter().try_for_each(|(factor, part)| sum.add(factor, part)).map(|()| sum)
    }

    /// The greatest number that divides `number` and every factor.
    pub(crate) fn common_divisor(&self, number: i128) -> i128 {
        self.parts.iter().fold(number, |common, part| gcd(common, part.1))
    }

    /// Divided by a number that divides every factor, and rounded down.
    pub(crate) fn divided(mut self, divisor: i128) -> Self {
        if divisor > 1 {
            self.constant = self.constant.div_euclid(divisor);
            self.parts.iter_mut().for_each(|part| part.1 /= divisor);
        }
        self
    }

    pub(crate) fn at(&self, point: &[i128]) -> Option<i128> {
        let add =
            |sum: i128, &(variable, factor): &(Variable, i128)| sum.checked_add(product(factor, point[variable])?);
        self.parts.iter().try_fold(self.constant, add)
    }
}

pub(crate) fn gcd(first: i128, second: i128) -> i128 {
    let (mut first, mut second) = (first.unsigned_abs(), second.unsigned_abs());
    while second != 0 && first != 1 {
        (first, second) = (second, first % second);
    }
    first.try_into().unwrap_or(1)
}
