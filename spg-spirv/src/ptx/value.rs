//! One scalar of the kernel. Its operators and methods write the instructions that work them out.
//!
//! Integers of 8 and 16 bits are held in 32, with zeros above. They and most halves are computed in 32 bits.

use std::fmt::{self, Display};
use std::ops;

use spg_abi::Scalar::{self, Bool, Char, Double, Float, Half, Int, Int64, Short, Uchar, Uint, Uint64, Ushort};
use spg_abi::{Class, Number};

use super::ceilings;
use super::writer::{Register, Writer, emit};

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) out: &'a Writer,
    pub(super) ty: Scalar,
    source: Source,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.ty, self.source) == (other.ty, other.source)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Register(Register),
    Constant(u64),
}

/// The second operand of an operation: a value, or a number that takes the type of the first.
pub(super) trait Like<'a> {
    fn like(self, other: Value<'a>) -> Value<'a>;
}

impl<'a> Like<'a> for Value<'a> {
    fn like(self, other: Self) -> Self {
        if self.ty.size() == other.ty.size() { self.cast(other.ty) } else { self.convert(other.ty) }
    }
}

impl<'a> Like<'a> for f64 {
    fn like(self, other: Value<'a>) -> Value<'a> {
        let mut bytes = [0; 8];
        // Only an integer type refuses a number, and then gets zero.
        _ = Number::Float(self).write(other.ty, &mut bytes[..other.ty.size()]);
        other.out.constant(other.ty, u64::from_le_bytes(bytes))
    }
}

impl<'a> Like<'a> for i64 {
    fn like(self, other: Value<'a>) -> Value<'a> {
        if other.is_float() { (self as f64).like(other) } else { other.out.constant(other.ty, self as u64) }
    }
}

impl Writer {
    pub(super) fn constant(&self, ty: Scalar, bits: u64) -> Value<'_> {
        Value { out: self, ty, source: Source::Constant(bits & u64::MAX >> (64 - 8 * ty.size())) }
    }

    pub(super) fn uint(&self, number: u32) -> Value<'_> {
        self.constant(Uint, number.into())
    }

    /// A new register, which holds nothing yet.
    pub(super) fn variable(&self, ty: Scalar) -> Value<'_> {
        let bytes = match ty {
            Bool => 0,
            Half => 2,
            _ => ty.size().max(4),
        };
        Value { out: self, ty, source: Source::Register(self.register(bytes)) }
    }

    /// The result of an instruction.
    pub(super) fn compute<'a>(&'a self, ty: Scalar, instruction: &str, operands: &[Value<'a>]) -> Value<'a> {
        let result = self.variable(ty);
        self.line(&operands.iter().fold(format!("{instruction} {result}"), |text, it| format!("{text}, {it}")));
        ceilings::of_result(instruction, operands).map_or(result, |ceiling| result.at_most(ceiling))
    }

    /// A special register or the address of a symbol.
    pub(super) fn named(&self, ty: Scalar, name: &str) -> Value<'_> {
        let result = self.variable(ty);
        self.head(&format!("mov.{} {result}, {name}", suffix(ty)));
        result
    }
}

impl<'a> Value<'a> {
    pub(super) fn bits(self) -> Option<u64> {
        match self.source {
            Source::Constant(bits) => Some(bits),
            Source::Register(_) => None,
        }
    }

    /// The most that it can be, if it is known never to be negative.
    pub(super) fn ceiling(self) -> Option<u64> {
        let ceiling = match self.source {
            Source::Constant(bits) => Some(bits),
            Source::Register(register) => self.out.ceiling(register),
        };
        ceiling.filter(|&ceiling| ceiling < 1 << 31 && matches!(self.ty, Int | Uint))
    }

    /// Notes the ceiling of a register that is not written again.
    pub(super) fn at_most(self, ceiling: u64) -> Self {
        if let Source::Register(register) = self.source {
            self.out.set_ceiling(register, ceiling);
        }
        self
    }

    pub(super) fn is_float(self) -> bool {
        self.ty.class() == Class::Float
    }

    /// The type of its register, as `mov` names it.
    pub(super) fn width(self) -> &'static str {
        match self.ty {
            Bool => "pred",
            Half => "b16",
            ty if ty.size() == 8 => "b64",
            _ => "b32",
        }
    }

    /// Overwrites a register.
    pub(super) fn set(self, to: impl Like<'a>) {
        emit!(self.out, "mov.{} {self}, {}", self.width(), to.like(self));
    }

    /// What it holds now, in a register of its own.
    pub(super) fn copy(self) -> Self {
        let copy = self.out.variable(self.ty);
        copy.set(self);
        copy
    }

    /// ptxas refuses a list of operands that has constants of different types.
    pub(super) fn in_register(self) -> Self {
        if self.bits().is_some() { self.copy() } else { self }
    }

    /// The same bits as another type of the same size.
    pub(super) fn cast(self, ty: Scalar) -> Self {
        match (self.source, self.ty, ty) {
            (_, from, to) if from == to => self,
            (_, Bool, _) | (.., Bool) => self.convert(ty),
            (Source::Register(_), Half, _) => self.out.compute(ty, "cvt.u32.u16", &[self]),
            (Source::Register(_), _, Half) => self.out.compute(ty, "cvt.u16.u32", &[self]),
            _ => Self { ty, ..self },
        }
    }

    pub(super) fn signed(self) -> Self {
        self.cast(integer(self.ty.size(), Class::Signed))
    }

    pub(super) fn unsigned(self) -> Self {
        self.cast(integer(self.ty.size(), Class::Unsigned))
    }

    /// The same number as another type. Floats lose their fractions, and integers their high bits.
    pub(super) fn convert(self, to: Scalar) -> Self {
        let (out, from) = (self.out, self.ty);
        let cvt = |rounding, to| out.compute(to, &format!("cvt{rounding}.{}.{}", suffix(to), suffix(from)), &[self]);
        match (self.is_float(), to.class() == Class::Float) {
            _ if from == to => self,
            _ if from == Bool => self.select(1.like(out.constant(to, 0)), 0),
            _ if to == Bool => self.compare("ne", 0),
            (true, _) if from == Half && to != Float => self.convert(Float).convert(to),
            (true, true) => cvt(if to.size() < from.size() { ".rn" } else { "" }, to),
            (true, false) => cvt(".rzi", widened(to)).convert(to),
            (false, true) if let Some(number) = self.integer().filter(|_| from.size() <= 4) => {
                (number as f64).like(out.constant(to, 0))
            }
            (false, true) if from.size() < 4 => self.widen().convert(to),
            (false, true) if to == Half => self.convert(Float).convert(to),
            (false, true) => cvt(".rn", to),
            (false, false) => self.resize(to),
        }
    }

    fn resize(self, to: Scalar) -> Self {
        let (out, from) = (self.out, self.ty);
        if let Some(number) = self.integer() {
            return out.constant(to, number as u64);
        }
        let is_extended = from.size() < 4 && from.class() == Class::Signed && to.size() > from.size();
        let word = if is_extended { out.compute(Int, &format!("cvt.s32.{}", suffix(from)), &[self]) } else { self };
        let sized = match (from.size() == 8, to.size() == 8) {
            (false, true) => out.compute(to, &format!("cvt.{0}64.{0}32", &suffix(from)[..1]), &[word]),
            (true, false) => out.compute(Uint, "cvt.u32.u64", &[word]),
            _ => word,
        };
        if to.size() < 4 && (is_extended || to.size() < from.size()) {
            return out.compute(to, "and.b32", &[sized, out.uint(!(!0 << (8 * to.size())))]);
        }
        Self { ty: to, ..sized }
    }

    /// The value of an integer constant.
    fn integer(self) -> Option<i128> {
        let (bits, spare) = (self.bits().filter(|_| !self.is_float())?, 64 - 8 * self.ty.size());
        Some(if self.ty.class() == Class::Signed { ((bits << spare) as i64 >> spare).into() } else { bits.into() })
    }

    /// The same number in at least 32 bits.
    pub(super) fn widen(self) -> Self {
        self.convert(widened(self.ty))
    }

    /// An instruction whose operands and result all have this value's type.
    pub(super) fn apply(self, instruction: &str, others: &[Self]) -> Self {
        if let Some(known) = self.work_out(instruction, others) {
            return self.out.constant(self.ty, known as u64);
        }
        let has_halves = ["add", "sub", "mul", "fma"].iter().any(|it| instruction.starts_with(it));
        let ty = if self.ty == Half && has_halves { Half } else { widened(self.ty) };
        let operands: Vec<_> = [self].iter().chain(others).map(|it| it.like(self).convert(ty)).collect();
        self.out.compute(ty, &format!("{instruction}.{}", suffix(ty)), &operands).convert(self.ty)
    }

    /// The result of an instruction on integer constants, so that indices, handles and conditions stay constant.
    fn work_out(self, instruction: &str, others: &[Self]) -> Option<i128> {
        let first = self.integer()?;
        let second = match others {
            [] => 0,
            [only] if only.bits().is_some() => only.like(self).integer()?,
            _ => return None,
        };
        match instruction {
            "add" => Some(first + second),
            "sub" => Some(first - second),
            "mul.lo" => Some(first.wrapping_mul(second)),
            "div" => first.checked_div(second),
            "rem" => first.checked_rem(second),
            "min" => Some(first.min(second)),
            "max" => Some(first.max(second)),
            "abs" => Some(first.abs()),
            "and" => Some(first & second),
            "or" => Some(first | second),
            "xor" => Some(first ^ second),
            "eq" => Some((first == second).into()),
            "ne" => Some((first != second).into()),
            "lt" => Some((first < second).into()),
            "le" => Some((first <= second).into()),
            "gt" => Some((first > second).into()),
            "ge" => Some((first >= second).into()),
            _ => None,
        }
    }

    pub(super) fn bitwise(self, instruction: &str, other: Self) -> Self {
        if let Some(known) = self.work_out(instruction, &[other]) {
            return self.out.constant(self.ty, known as u64);
        }
        // A constant may decide a condition by itself.
        let decisive = [("and", 0), ("or", 1)].into_iter().find(|&(name, _)| name == instruction && self.ty == Bool);
        if let Some((_, bits)) = decisive.filter(|&(_, bits)| [self.bits(), other.bits()].contains(&Some(bits))) {
            return self.out.constant(Bool, bits);
        }
        self.out.compute(self.ty, &format!("{instruction}.{}", self.width()), &[self, other])
    }

    /// `test` is one of `setp`'s, such as `lt`.
    pub(super) fn compare(self, test: &str, other: impl Like<'a>) -> Self {
        let [first, second] = [self, other.like(self)].map(Self::widen);
        if let Some(holds) = first.work_out(test, &[second]) {
            return self.out.constant(Bool, holds as u64);
        }
        if self.ty == Bool {
            return first.convert(Uint).compare(test, second.convert(Uint));
        }
        self.out.compute(Bool, &format!("setp.{test}.{}", suffix(first.ty)), &[first, second])
    }

    /// `self ? chosen : otherwise`
    pub(super) fn select(self, chosen: Self, otherwise: impl Like<'a>) -> Self {
        let otherwise = otherwise.like(chosen);
        match self.bits() {
            Some(0) => otherwise,
            Some(_) => chosen,
            None if chosen.ty == Bool => self & chosen | !self & otherwise,
            None => self.out.compute(chosen.ty, &format!("selp.{}", chosen.width()), &[chosen, otherwise, self]),
        }
    }

    pub(super) fn min(self, other: impl Like<'a>) -> Self {
        self.apply("min", &[other.like(self)])
    }

    pub(super) fn max(self, other: impl Like<'a>) -> Self {
        self.apply("max", &[other.like(self)])
    }

    pub(super) fn abs(self) -> Self {
        self.apply("abs", &[])
    }

    /// `self * factor + term`, rounded once.
    pub(super) fn mul_add(self, factor: impl Like<'a>, term: impl Like<'a>) -> Self {
        self.apply(if self.is_float() { "fma.rn" } else { "mad.lo" }, &[factor.like(self), term.like(self)])
    }

    /// A whole float, by one of `cvt`'s roundings, such as `rmi`.
    pub(super) fn round(self, rounding: &str) -> Self {
        self.apply(&format!("cvt.{rounding}.{}", suffix(widened(self.ty))), &[])
    }

    pub(super) fn sqrt(self) -> Self {
        self.apply(if self.ty == Double { "sqrt.rn" } else { "sqrt.approx" }, &[])
    }

    /// The index of the highest bit that differs from the sign, or -1.
    pub(super) fn highest_bit(self) -> Self {
        let wide = self.widen();
        self.out.compute(Int, &format!("bfind.{}", suffix(wide.ty)), &[wide])
    }

    /// The index of the lowest bit that is set, or -1.
    pub(super) fn lowest_bit(self) -> Self {
        (self & -self).unsigned().highest_bit()
    }

    pub(super) fn count_ones(self) -> Self {
        self.out.compute(Uint, &format!("popc.{}", self.width()), &[self])
    }

    /// As in HLSL, only the low bits of the count matter.
    fn shift(self, instruction: &str, count: Self) -> Self {
        let wide = self.widen();
        let count = count.unsigned().convert(Uint) & (8 * self.ty.size() as i64 - 1);
        let ty = if instruction == "shl" { wide.width() } else { suffix(wide.ty) };
        match (instruction, self.bits(), count.bits()) {
            (.., Some(0)) => self,
            ("shl", Some(bits), Some(count)) => self.out.constant(self.ty, bits << count),
            ("shr", _, Some(count)) if let Some(number) = self.integer() => {
                self.out.constant(self.ty, (number >> count) as u64)
            }
            _ => self.out.compute(wide.ty, &format!("{instruction}.{ty}"), &[wide, count]).convert(self.ty),
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident |$a:ident, $b:ident| $body:expr;)+) => {$(
        impl<'a, T: Like<'a>> ops::$operator<T> for Value<'a> {
            type Output = Self;

            #[allow(clippy::suspicious_arithmetic_impl, reason = "it only writes the instruction")]
            fn $method(self, other: T) -> Self {
                let ($a, $b) = (self, other.like(self));
                $body
            }
        }
    )+};
}

operators! {
    Add add |a, b| a.apply("add", &[b]);
    Sub sub |a, b| a.apply("sub", &[b]);
    Mul mul |a, b| a.apply(if a.is_float() { "mul" } else { "mul.lo" }, &[b]);
    // Vulkan allows a quotient of floats 2.5 units in the last place, and this is within 2.
    Div div |a, b| a.apply(match a.ty { Double => "div.rn", Float | Half => "div.full", _ => "div" }, &[b]);
    Rem rem |a, b| a.apply("rem", &[b]);
    BitAnd bitand |a, b| a.bitwise("and", b);
    BitOr bitor |a, b| a.bitwise("or", b);
    BitXor bitxor |a, b| a.bitwise("xor", b);
    Shl shl |a, b| a.shift("shl", b);
    Shr shr |a, b| a.shift("shr", b);
}

impl ops::Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.is_float() { self.apply("neg", &[]) } else { 0.like(self) - self }
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match (self.ty, self.bits()) {
            (Bool, Some(bits)) => self.out.constant(Bool, u64::from(bits == 0)),
            (Bool, None) => self.out.compute(Bool, "not.pred", &[self]),
            _ => self ^ -1,
        }
    }
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = match self.source {
            Source::Register(register) => return register.fmt(f),
            Source::Constant(bits) => bits,
        };
        match self.ty {
            Float => write!(f, "0f{bits:08X}"),
            Double => write!(f, "0d{bits:016X}"),
            Int => write!(f, "{}", bits as i32),
            // Few instructions take these as constants.
            Bool | Half => {
                let register = self.out.variable(self.ty);
                self.out.head(&format!("mov.{} {register}, {bits}", self.width()));
                register.fmt(f)
            }
            _ if bits > i64::MAX as u64 => write!(f, "{bits:#x}"),
            _ => write!(f, "{bits}"),
        }
    }
}

pub(super) fn integer(bytes: usize, class: Class) -> Scalar {
    let types = if class == Class::Signed { [Char, Short, Int, Int64] } else { [Uchar, Ushort, Uint, Uint64] };
    types[bytes.ilog2() as usize]
}

fn widened(ty: Scalar) -> Scalar {
    match ty {
        Half => Float,
        Char | Short => Int,
        Uchar | Ushort => Uint,
        _ => ty,
    }
}

/// PTX's name for a type.
pub(super) fn suffix(ty: Scalar) -> &'static str {
    let names = match ty.class() {
        Class::Float => ["", "f16", "f32", "f64"],
        Class::Signed => ["s8", "s16", "s32", "s64"],
        Class::Unsigned => ["u8", "u16", "u32", "u64"],
    };
    names[ty.size().ilog2() as usize]
}
