//! SPIR-V's own operations on numbers.

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op};
use spg_abi::{Class, Scalar};

use super::composites::{regroup, transpose};
use super::translator::{Translator, Values, unknown, wrong_types};
use super::value::{Like, Value, integer, suffix};
use crate::error::Result;
use crate::index::Operands;

/// Operations on floats. Those that are `precise` are rounded one by one, and no others are fused with them.
#[derive(Clone, Copy)]
pub(super) struct Floats {
    pub(super) are_precise: bool,
}

impl Floats {
    fn apply<'a>(self, instruction: &str, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        match self.are_precise && a.is_float() {
            true => a.apply(&format!("{instruction}.rn"), &[b]),
            false if instruction == "add" => a + b,
            false if instruction == "sub" => a - b,
            false if instruction == "mul" => a * b,
            false => a / b,
        }
    }

    pub(super) fn dot<'a>(self, a: &[Value<'a>], b: &[Value<'a>]) -> Option<Value<'a>> {
        let products = a.iter().zip(b).map(|(&a, &b)| self.apply("mul", a, b));
        products.reduce(|sum, product| self.apply("add", sum, product))
    }

    /// The product of a vector with each of several.
    fn dots<'a>(self, several: &[Values<'a>], vector: &[Value<'a>]) -> Values<'a> {
        several.iter().filter_map(|one| self.dot(one, vector)).collect()
    }
}

impl<'a> Translator<'a> {
    pub(super) fn arithmetic(&mut self, it: &Instruction) -> Result<Values<'a>> {
        let are_precise = it.result_id.is_some_and(|id| self.index.has((id, None), Decoration::NoContraction));
        let floats = Floats { are_precise };
        let &[ty, ..] = &self.result(it)?[..] else { return Err(unknown(it)) };
        Ok(match it.op() {
            Op::Any => self.operand(it, 0)?.into_iter().reduce(|a, b| a | b).into_iter().collect(),
            Op::All => self.operand(it, 0)?.into_iter().reduce(|a, b| a & b).into_iter().collect(),
            Op::Dot => floats.dots(&[self.operand(it, 0)?], &self.operand(it, 1)?),
            Op::VectorTimesMatrix => floats.dots(&self.columns(it, 1)?, &self.operand(it, 0)?),
            Op::MatrixTimesVector => floats.dots(&transpose(&self.columns(it, 0)?), &self.operand(it, 1)?),
            Op::MatrixTimesMatrix => {
                let rows = transpose(&self.columns(it, 0)?);
                self.columns(it, 1)?.iter().flat_map(|column| floats.dots(&rows, column)).collect()
            }
            Op::OuterProduct => {
                let rows: Vec<_> = self.operand(it, 0)?.into_iter().map(|lane| vec![lane]).collect();
                self.operand(it, 1)?.into_iter().flat_map(|lane| floats.dots(&rows, &[lane])).collect()
            }
            Op::SDot | Op::UDot | Op::SUDot => {
                let first = self.factors(it, 0, it.op() != Op::UDot, ty)?;
                floats.dots(&[first], &self.factors(it, 1, it.op() == Op::SDot, ty)?)
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let pairs = self.operand(it, 0)?.into_iter().zip(self.operand(it, 1)?);
                transpose(&pairs.map(|(a, b)| extended(it.op(), a, b)).collect::<Vec<_>>()).concat()
            }
            _ => self.each_lane(it, 0, |operands| lane(it.op(), operands, ty, floats).ok_or_else(|| unknown(it)))?,
        })
    }

    /// Applies an operation to each lane of the operands from `first` on. A scalar serves for every lane.
    pub(super) fn each_lane<T>(
        &self,
        it: &Instruction,
        first: usize,
        operation: impl Fn(&[Value<'a>]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let operands = (first..it.operands.len()).map(|at| self.values(it.id(at).map_err(|_| unknown(it))?));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let lanes = operands.iter().map(|operand| operand.len()).max().ok_or_else(|| unknown(it))?;
        let lane = |at: usize| {
            let scalars = operands.iter().map(|operand| operand.get(at).or(operand.first()).copied());
            operation(&scalars.collect::<Option<Vec<_>>>().ok_or_else(|| wrong_types(it))?)
        };
        (0..lanes).map(lane).collect()
    }

    /// An operand of a dot product of integers, which may be four bytes in a word, as numbers of the result's type.
    fn factors(&self, it: &Instruction, position: usize, is_signed: bool, ty: Scalar) -> Result<Values<'a>> {
        let given = self.operand(it, position)?;
        let lanes = if given.len() == 1 { regroup(&given, Scalar::Uchar) } else { given };
        Ok(lanes.into_iter().map(|it| if is_signed { it.signed() } else { it.unsigned() }.convert(ty)).collect())
    }
}

/// One lane of a result of type `ty`.
fn lane<'a>(op: Op, operands: &[Value<'a>], ty: Scalar, floats: Floats) -> Option<Value<'a>> {
    Some(match (op, operands) {
        (Op::SNegate | Op::FNegate, &[a]) => -a,
        (Op::Not | Op::LogicalNot, &[a]) => !a,
        (Op::FConvert, &[a]) => a.convert(ty),
        (Op::SConvert | Op::ConvertSToF, &[a]) => a.signed().convert(ty),
        (Op::UConvert | Op::ConvertUToF, &[a]) => a.unsigned().convert(ty),
        (Op::ConvertFToS, &[a]) => a.convert(integer(ty.size(), Class::Signed)),
        (Op::ConvertFToU, &[a]) => a.convert(integer(ty.size(), Class::Unsigned)),
        (Op::QuantizeToF16, &[a]) => a.convert(Scalar::Half).convert(ty),
        (Op::IsNan, &[a]) => a.compare("nan", a),
        (Op::IsInf, &[a]) => a.abs().compare("eq", f64::INFINITY),
        (Op::BitCount, &[a]) => a.count_ones().convert(ty),
        (Op::BitReverse, &[a]) => {
            let wide = a.unsigned().widen();
            let reversed = a.out.compute(wide.ty, &format!("brev.{}", wide.width()), &[wide]);
            (reversed >> (8 * (wide.ty.size() - ty.size())) as i64).convert(ty)
        }
        (Op::IAdd | Op::FAdd, &[a, b]) => floats.apply("add", a, b),
        (Op::ISub | Op::FSub, &[a, b]) => floats.apply("sub", a, b),
        (Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar, &[a, b]) => floats.apply("mul", a, b),
        (Op::FDiv, &[a, b]) => floats.apply("div", a, b),
        // The driver's compiler would divide in full.
        (Op::UDiv, &[a, b]) if let Some(exponent) = exponent_of_two(b) => a.unsigned() >> exponent,
        (Op::UMod, &[a, b]) if exponent_of_two(b).is_some() => a.unsigned() & (b - 1),
        (Op::UDiv | Op::SDiv, &[a, b]) if let Some(quotient) = small_quotient(a, b) => quotient,
        // The minimum changes nothing, but shows the range.
        (Op::UMod | Op::SRem, &[a, b]) if let Some(quotient) = small_quotient(a, b) => {
            (a - quotient * b).unsigned().min(b - 1)
        }
        (Op::UDiv, &[a, b]) => a.unsigned() / b,
        (Op::SDiv, &[a, b]) => a.signed() / b,
        (Op::UMod, &[a, b]) => a.unsigned() % b,
        (Op::SRem, &[a, b]) => a.signed() % b,
        (Op::SMod, &[a, b]) => {
            let rest = a.signed() % b;
            (rest.compare("ne", 0) & (rest ^ b).compare("lt", 0)).select(rest + b, rest)
        }
        // An approximate quotient could fall just short of a whole number.
        (Op::FRem, &[a, b]) => (-a.apply("div.rn", &[b]).round("rzi")).mul_add(b, a),
        (Op::FMod, &[a, b]) => (-a.apply("div.rn", &[b]).round("rmi")).mul_add(b, a),
        (Op::BitwiseAnd | Op::LogicalAnd, &[a, b]) => a & b,
        (Op::BitwiseOr | Op::LogicalOr, &[a, b]) => a | b,
        (Op::BitwiseXor | Op::LogicalNotEqual, &[a, b]) => a ^ b,
        (Op::LogicalEqual, &[a, b]) => !(a ^ b),
        (Op::ShiftLeftLogical, &[a, b]) => a << b,
        (Op::ShiftRightLogical, &[a, b]) => a.unsigned() >> b,
        (Op::ShiftRightArithmetic, &[a, b]) => a.signed() >> b,
        (Op::BitFieldUExtract, &[a, start, count]) => extract(a.unsigned(), start, count),
        (Op::BitFieldSExtract, &[a, start, count]) => extract(a.signed(), start, count),
        (Op::BitFieldInsert, &[a, field, start, count]) => insert(a, field, start, count),
        (_, &[a, b]) => compare(op, a, b)?,
        _ => return None,
    })
}

fn exponent_of_two(constant: Value<'_>) -> Option<i64> {
    constant.bits().filter(|bits| bits.is_power_of_two()).map(|bits| bits.ilog2().into())
}

/// A small number over a constant, by one product with the reciprocal. It is exact for 15 bits.
fn small_quotient<'a>(number: Value<'a>, constant: Value<'a>) -> Option<Value<'a>> {
    const BITS: u32 = 15;
    let divisor = constant.bits().filter(|divisor| (1..1 << BITS).contains(divisor))?;
    let shift = BITS + divisor.next_power_of_two().ilog2();
    let reciprocal = (1_u64 << shift).div_ceil(divisor) as i64;
    (number.ceiling()? < 1 << BITS).then(|| (number * reciprocal) >> i64::from(shift))
}

fn compare<'a>(op: Op, a: Value<'a>, b: Value<'a>) -> Option<Value<'a>> {
    let (a, test) = match op {
        Op::IEqual | Op::FOrdEqual => (a, "eq"),
        Op::INotEqual | Op::FOrdNotEqual => (a, "ne"),
        Op::ULessThan => (a.unsigned(), "lt"),
        Op::ULessThanEqual => (a.unsigned(), "le"),
        Op::UGreaterThan => (a.unsigned(), "gt"),
        Op::UGreaterThanEqual => (a.unsigned(), "ge"),
        Op::SLessThan => (a.signed(), "lt"),
        Op::SLessThanEqual => (a.signed(), "le"),
        Op::SGreaterThan => (a.signed(), "gt"),
        Op::SGreaterThanEqual => (a.signed(), "ge"),
        Op::FOrdLessThan => (a, "lt"),
        Op::FOrdLessThanEqual => (a, "le"),
        Op::FOrdGreaterThan => (a, "gt"),
        Op::FOrdGreaterThanEqual => (a, "ge"),
        Op::FUnordEqual => (a, "equ"),
        Op::FUnordNotEqual => (a, "neu"),
        Op::FUnordLessThan => (a, "ltu"),
        Op::FUnordLessThanEqual => (a, "leu"),
        Op::FUnordGreaterThan => (a, "gtu"),
        Op::FUnordGreaterThanEqual => (a, "geu"),
        _ => return None,
    };
    Some(a.compare(test, b))
}

/// The low half of a result, and its high half or carry.
fn extended<'a>(op: Op, a: Value<'a>, b: Value<'a>) -> Values<'a> {
    let a = if op == Op::SMulExtended { a.signed() } else { a.unsigned() };
    match op {
        Op::IAddCarry => vec![a + b, (a + b).compare("lt", a).convert(a.ty)],
        Op::ISubBorrow => vec![a - b, a.compare("lt", b).convert(a.ty)],
        _ if a.ty.size() >= 4 => vec![a * b, a.apply("mul.hi", &[b])],
        _ => vec![a * b, ((a.widen() * b.like(a).widen()) >> (8 * a.ty.size() as i64)).convert(a.ty)],
    }
}

/// `count` bits from `start` on, extended by the sign if the type has one.
pub(super) fn extract<'a>(whole: Value<'a>, start: Value<'a>, count: Value<'a>) -> Value<'a> {
    let wide = whole.widen();
    let [start, count] = [start, count].map(|it| it.convert(Scalar::Uint));
    whole.out.compute(wide.ty, &format!("bfe.{}", suffix(wide.ty)), &[wide, start, count]).convert(whole.ty)
}

/// `whole` with the low `count` bits of `field` from `start` on.
pub(super) fn insert<'a>(whole: Value<'a>, field: Value<'a>, start: Value<'a>, count: Value<'a>) -> Value<'a> {
    let [start, count] = [start, count].map(|it| it.convert(Scalar::Uint));
    whole.out.compute(whole.ty, &format!("bfi.{}", whole.width()), &[field, whole, start, count])
}
