//! The expressions of a footprint.

use serde::{Deserialize, Serialize};

/// An index into a list of terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TermId(pub u32);

/// A value in one thread, and in one iteration of each loop around it.
///
/// Integers have 128 bits, so a register's own width shows only where [`Unary::Wrap`] says so. A condition is 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Term {
    /// A constant, plus each term times its factor.
    Sum(i64, Vec<(i64, TermId)>),
    /// What the others are made of.
    Input(Input),
    /// An operation on one term.
    Unary(Unary, TermId),
    /// An operation on two.
    Binary(Binary, TermId, TermId),
    /// The second if the first holds, and otherwise the third.
    Select(TermId, TermId, TermId),
}

/// What a launch, a thread or memory gives. A `usize` is an axis unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    /// The number at this offset in the launch's data.
    Parameter(usize, Integer),
    /// `threadIdx`
    Thread(usize),
    /// `blockIdx`
    Block(usize),
    /// `blockDim`
    BlockSide(usize),
    /// `gridDim`
    GridSide(usize),
    /// The size of the dynamic shared memory.
    SharedBytes,
    /// The address or handle of the target with this index, and a type that holds it.
    Address(usize, Integer),
    /// How often the loop with this number has gone round. An access's condition says how far that goes.
    Iteration(u32),
    /// Something that is not followed, such as what a load gives, with a number that tells it from the others.
    Data(u32, Integer),
    /// The same, for what a loop gives where its formula does not hold.
    Unsolved(u32, Integer),
}

/// An operation on one term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    /// Its low bits as this type.
    Wrap(Integer),
    /// Itself, where that is a thread's index along one axis of the grid. It keeps that from dissolving in other sums.
    Index,
    /// Two to its power.
    PowerOfTwo,
    /// The condition that it is below zero.
    IsNegative,
    /// The condition that it is zero.
    IsZero,
    /// The opposite condition.
    Not,
    /// The float with its bits.
    FloatOfBits(Precision),
    /// The float nearest to an integer.
    ToFloat(Precision),
    /// A float without its fraction.
    Round(Rounding),
    /// A float without its sign.
    Absolute,
    /// A single-precision float, give or take a few units in the last place.
    Roughly,
    /// The integer nearest to a whole float.
    ToInteger(Precision, Integer),
}

/// An operation on two terms. Dividing by zero may give anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    /// Of integers.
    Product,
    /// The quotient, rounded down.
    Floor,
    /// The quotient, rounded towards zero.
    Quotient,
    /// What [`Self::Quotient`] leaves.
    Remainder,
    /// Bit by bit.
    And,
    /// Bit by bit.
    Or,
    /// Bit by bit.
    Xor,
    /// The condition that both hold.
    Both,
    /// Arithmetic that rounds to the nearest. A product may also go unrounded into a sum.
    Float(FloatOperator, Precision),
    /// The condition that the first float is less. It fails for a NaN.
    IsLess,
    /// The condition that the first float is less or equal. It fails for a NaN.
    IsAtMost,
}

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each holds the number of bits")]
pub enum Integer {
    Signed(u32),
    Unsigned(u32),
}

/// A floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Precision {
    Single,
    Double,
}

/// Arithmetic on floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum FloatOperator {
    Add,
    Multiply,
    Divide,
    Min,
    Max,
}

/// Which whole number a float becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
}

impl TermId {
    /// The index.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl Integer {
    /// No loop that ends goes round more often than this can count.
    pub const ITERATIONS: Self = Self::Unsigned(48);

    /// Its width.
    pub const fn bits(self) -> u32 {
        let (Self::Signed(bits) | Self::Unsigned(bits)) = self;
        bits
    }

    /// The type of the same sign with another width.
    #[must_use]
    pub const fn with_bits(self, bits: u32) -> Self {
        match self {
            Self::Signed(_) => Self::Signed(bits),
            Self::Unsigned(_) => Self::Unsigned(bits),
        }
    }

    /// The low bits of `value` as this type.
    #[inline]
    pub const fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits();
        match self {
            Self::Signed(_) => value << spare >> spare,
            Self::Unsigned(_) => ((value as u128) << spare >> spare) as i128,
        }
    }
}

impl Term {
    /// Calls `visit` with each term that it is made of.
    pub fn each_operand(&self, mut visit: impl FnMut(TermId)) {
        match *self {
            Self::Sum(_, ref parts) => parts.iter().for_each(|&(_, part)| visit(part)),
            Self::Input(_) => {}
            Self::Unary(_, value) => visit(value),
            Self::Binary(_, first, second) => [first, second].into_iter().for_each(visit),
            Self::Select(condition, first, second) => [condition, first, second].into_iter().for_each(visit),
        }
    }

    /// The same operation on other terms.
    #[must_use]
    pub fn map(&self, mut new: impl FnMut(TermId) -> TermId) -> Self {
        match *self {
            Self::Sum(constant, ref parts) => {
                Self::Sum(constant, parts.iter().map(|&(factor, part)| (factor, new(part))).collect())
            }
            Self::Input(input) => Self::Input(input),
            Self::Unary(operation, value) => Self::Unary(operation, new(value)),
            Self::Binary(operation, first, second) => Self::Binary(operation, new(first), new(second)),
            Self::Select(condition, first, second) => Self::Select(new(condition), new(first), new(second)),
        }
    }

    /// Whether `condition` is `earlier`, or that and more.
    #[inline]
    pub fn extends(terms: &[Self], mut condition: TermId, earlier: TermId) -> bool {
        while let Self::Binary(Binary::Both, first, _) = terms[condition.index()]
            && condition > earlier
        {
            condition = first;
        }
        condition == earlier
    }

    /// For each of `terms`, whether one of `roots` is made of it.
    pub fn used_by(terms: &[Self], roots: impl IntoIterator<Item = TermId>) -> Vec<bool> {
        let mut is_used = vec![false; terms.len()];
        roots.into_iter().for_each(|root| is_used[root.index()] = true);
        for (index, term) in terms.iter().enumerate().rev() {
            if is_used[index] {
                term.each_operand(|operand| is_used[operand.index()] = true);
            }
        }
        is_used
    }
}
