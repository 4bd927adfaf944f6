//! The functions of `GLSL.std.450`, on the GPU's approximate units where Vulkan allows that.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::GlslStd450Op as Function;
use spg_abi::Scalar::{self, Char, Double, Float, Half, Int, Short, Uchar, Uint, Ushort};

use super::arithmetic::Floats;
use super::composites::{regroup, transpose};
use super::only_on_vulkan;
use super::translator::{Translator, Values, wrong_types};
use super::value::{Like, Value};
use crate::error::Result;
use crate::index::Operands;

impl<'a> Translator<'a> {
    pub(super) fn maths(&mut self, it: &Instruction) -> Result<Values<'a>> {
        let set = self.index.definition(it.id(0)?)?;
        let function = match (&set.operands[..], &it.operands[1..]) {
            ([Operand::LiteralString(set)], [Operand::LiteralExtInstInteger(number), ..]) if set == "GLSL.std.450" => {
                Function::from_u32(*number)
            }
            _ => None,
        };
        let function = function.ok_or_else(|| only_on_vulkan("this extended instruction"))?;
        let first = self.operand(it, 2)?;
        let &[ty, ..] = &self.result(it)?[..] else { return Err(wrong_types(it)) };
        let values = match function {
            Function::Modf | Function::ModfStruct | Function::Frexp | Function::FrexpStruct => {
                self.split(it, function)?
            }
            Function::Determinant => determinant(&self.square(it)?).into_iter().collect(),
            Function::MatrixInverse => inverse(&self.square(it)?).ok_or_else(|| wrong_types(it))?,
            Function::PackHalf2x16 => regroup(&first.iter().map(|it| it.convert(Half)).collect::<Vec<_>>(), Uint),
            Function::UnpackHalf2x16 => regroup(&first, Half).into_iter().map(Value::widen).collect(),
            Function::PackDouble2x32 | Function::UnpackDouble2x32 => regroup(&first, ty),
            Function::PackUnorm4x8 => pack(&first, Uchar),
            Function::PackSnorm4x8 => pack(&first, Char),
            Function::PackUnorm2x16 => pack(&first, Ushort),
            Function::PackSnorm2x16 => pack(&first, Short),
            Function::UnpackUnorm4x8 => unpack(&first, Uchar),
            Function::UnpackSnorm4x8 => unpack(&first, Char),
            Function::UnpackUnorm2x16 => unpack(&first, Ushort),
            Function::UnpackSnorm2x16 => unpack(&first, Short),
            _ if (Function::Length..=Function::Refract).contains(&function) => {
                let widened = |at| Ok(self.operand(it, at)?.into_iter().map(Value::widen).collect());
                let vectors = (2..it.operands.len()).map(widened).collect::<Result<Vec<_>>>()?;
                let values = geometry(function, &vectors).ok_or_else(|| wrong_types(it))?;
                values.into_iter().map(|value| value.convert(ty)).collect()
            }
            _ => self.each_lane(it, 2, |operands| {
                let refusal = || only_on_vulkan(format_args!("{function:?} of `{}`", operands[0].ty.name()));
                let result = exact(function, operands).or_else(|| approximate(function, operands));
                Ok(result.ok_or_else(refusal)?.convert(ty))
            })?,
        };
        Ok(values)
    }

    fn square(&mut self, it: &Instruction) -> Result<Vec<Values<'a>>> {
        let columns = self.columns(it, 2)?;
        let is_square = columns.len() <= 4 && columns.iter().all(|column| column.len() == columns.len());
        if is_square { Ok(columns) } else { Err(wrong_types(it)) }
    }

    /// `modf` or `frexp`, whose second result follows the first or goes through a pointer.
    fn split(&mut self, it: &Instruction, function: Function) -> Result<Values<'a>> {
        let split = |x: Value<'a>| match function {
            Function::Modf | Function::ModfStruct => (x - x.round("rzi"), x.round("rzi")),
            _ => frexp(x),
        };
        let (first, second): (Values, Values) = self.operand(it, 2)?.into_iter().map(split).unzip();
        if matches!(function, Function::ModfStruct | Function::FrexpStruct) {
            return Ok([first, second].concat());
        }
        self.store(&self.pointer(it.id(3)?)?, &second).map(|()| first)
    }
}

/// The functions that every type has.
fn exact<'a>(function: Function, operands: &[Value<'a>]) -> Option<Value<'a>> {
    use Function::*;
    let (&x, others) = operands.split_first()?;
    let x = match function {
        SAbs | SSign | SMin | SMax | SClamp | FindSMsb => x.signed(),
        UMin | UMax | UClamp | FindUMsb => x.unsigned(),
        _ => x,
    };
    Some(match (function, others) {
        (Round | RoundEven, []) => x.round("rni"),
        (Trunc, []) => x.round("rzi"),
        (Floor, []) => x.round("rmi"),
        (Ceil, []) => x.round("rpi"),
        (Fract, []) => x - x.round("rmi"),
        (FAbs | SAbs, []) => x.abs(),
        (FSign | SSign, []) => x.compare("gt", 0).select(1.like(x), x.compare("lt", 0).select((-1).like(x), 0)),
        (Radians, []) => x.widen() * (PI / 180.0),
        (Degrees, []) => x.widen() * (180.0 / PI),
        (Sqrt, []) => x.sqrt(),
        (InverseSqrt, []) => inverse_sqrt(x),
        (FindILsb, []) => x.lowest_bit(),
        (FindSMsb | FindUMsb, []) => x.highest_bit(),
        (FMin | NMin | SMin | UMin, &[y]) => x.min(y),
        (FMax | NMax | SMax | UMax, &[y]) => x.max(y),
        // In this order it is one instruction.
        (SClamp, &[low, high]) if low.bits() == Some(0) => x.min(high).max(low),
        (FClamp | NClamp | SClamp | UClamp, &[low, high]) => x.max(low).min(high),
        (FMix, &[y, share]) => y.mul_add(share, x * (1.like(x) - share)),
        (Step, &[y]) => y.compare("lt", x).select(0.like(x), 1),
        (SmoothStep, &[end, y]) => {
            let t = ((y - x) / (end - x)).max(0).min(1);
            t * t * t.mul_add(-2, 3)
        }
        (Fma, &[y, z]) => x.mul_add(y, z),
        (Ldexp, &[exponent]) => ldexp(x.widen(), exponent.signed().convert(Int)),
        _ => return None,
    })
}

/// The functions that Vulkan has only for halves and floats.
fn approximate<'a>(function: Function, operands: &[Value<'a>]) -> Option<Value<'a>> {
    use Function::*;
    let (x, others) = operands.split_first().filter(|(x, _)| x.ty != Double)?;
    let x = x.convert(Float);
    let unit = |instruction: &str, of: Value<'a>| of.apply(&format!("{instruction}.approx"), &[]);
    let exp = |of: Value<'a>| unit("ex2", of * LOG2_E);
    let log = |of: Value<'a>| unit("lg2", of) * LN_2;
    let other_leg = || ((-x + 1) * (x + 1)).sqrt();
    Some(match (function, others) {
        (Sin, []) => unit("sin", x),
        (Cos, []) => unit("cos", x),
        (Tan, []) => unit("sin", x) / unit("cos", x),
        (Asin, []) => atan2(x, other_leg()),
        (Acos, []) => atan2(other_leg(), x),
        (Atan, []) => atan2(x, 1.like(x)),
        (Atan2, &[y]) => atan2(x, y.convert(Float)),
        (Sinh, []) => (exp(x) - exp(-x)) * 0.5,
        (Cosh, []) => (exp(x) + exp(-x)) * 0.5,
        (Tanh, []) => x.apply("copysign", &[(-2).like(x) / (exp(x.abs() * 2) + 1) + 1]),
        (Asinh, []) => x.apply("copysign", &[log(x.abs() + x.mul_add(x, 1).sqrt())]),
        (Acosh, []) => log(x + x.mul_add(x, -1).sqrt()),
        (Atanh, []) => log((x + 1) / (-x + 1)) * 0.5,
        (Exp, []) => exp(x),
        (Log, []) => log(x),
        (Exp2, []) => unit("ex2", x),
        (Log2, []) => unit("lg2", x),
        // Some drivers multiply out small powers, and shaders rely on that for negative numbers.
        (Pow, &[y]) => match (1..=4).find(|&power| y.bits() == power.like(y).bits()) {
            Some(power) => (1..power).fold(x, |product, _| product * x),
            None => unit("ex2", unit("lg2", x) * y),
        },
        _ => return None,
    })
}

fn inverse_sqrt(x: Value<'_>) -> Value<'_> {
    if x.ty == Double { 1.like(x) / x.sqrt() } else { x.apply("rsqrt.approx", &[]) }
}

/// Folds the angle into ±π/8, where nine terms of the series are as good as a float.
fn atan2<'a>(y: Value<'a>, x: Value<'a>) -> Value<'a> {
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise.compare("gt", run);
    let (less, more) = (is_steep.select(run, rise), is_steep.select(rise, run));
    let ratio = more.compare("eq", 0).select(less, less / more);
    let is_wide = ratio.compare("gt", SQRT_2 - 1.0);
    let t = is_wide.select((ratio - 1) / (ratio + 1), ratio);
    let square = -(t * t);
    let series = (0..9).rev().fold(0.like(t), |sum, term| sum.mul_add(square, 1.0 / f64::from(2 * term + 1)));
    let angle = t.mul_add(series, is_wide.select(FRAC_PI_4.like(t), 0));
    let angle = is_steep.select(-angle + FRAC_PI_2, angle);
    y.apply("copysign", &[x.compare("lt", 0).select(-angle + PI, angle)])
}

/// The bits of a float's fraction, and the bias of its exponent.
fn format(x: Value<'_>) -> (i64, i64) {
    if x.ty == Double { (52, 1023) } else { (23, 127) }
}

/// In three steps, since the least float is more than two powers from the largest.
fn ldexp<'a>(x: Value<'a>, exponent: Value<'a>) -> Value<'a> {
    let (fraction, bias) = format(x);
    let power = |exponent: Value<'a>| ((exponent + bias).convert(x.signed().ty) << fraction).cast(x.ty);
    let whole = exponent.max(-5 * bias / 2).min(5 * bias / 2);
    let third = whole / 3;
    x * power(third) * power(third) * power(whole - third * 2)
}

fn frexp(x: Value<'_>) -> (Value<'_>, Value<'_>) {
    let wide = x.widen();
    let (fraction, bias) = format(wide);
    let biased = (wide.abs().signed() >> fraction).convert(Int);
    let exponent = biased.compare("gt", 0).select(biased - (bias - 1), 0);
    (ldexp(wide, -exponent).convert(x.ty), exponent)
}

fn geometry<'a>(function: Function, vectors: &[Values<'a>]) -> Option<Values<'a>> {
    let dot = |a: &[Value<'a>], b: &[Value<'a>]| Floats { are_precise: false }.dot(a, b);
    let scaled = |vector: &[Value<'a>], by: Value<'a>| vector.iter().map(|&lane| lane * by).collect::<Values>();
    let minus = |a: &[Value<'a>], b: &[Value<'a>]| a.iter().zip(b).map(|(&a, &b)| a - b).collect::<Values>();
    Some(match (function, vectors) {
        (Function::Length, [a]) if a.len() == 1 => vec![a[0].abs()],
        (Function::Length, [a]) => vec![dot(a, a)?.sqrt()],
        (Function::Distance, [a, b]) => geometry(Function::Length, &[minus(a, b)])?,
        (Function::Normalize, [a]) => scaled(a, inverse_sqrt(dot(a, a)?)),
        (Function::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => {
            [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]).to_vec()
        }
        (Function::FaceForward, [normal, incident, reference]) => {
            let faces = dot(reference, incident)?.compare("lt", 0);
            normal.iter().map(|&lane| faces.select(lane, -lane)).collect()
        }
        (Function::Reflect, [incident, normal]) => minus(incident, &scaled(normal, dot(normal, incident)? * 2)),
        (Function::Refract, [incident, normal, ratio]) => {
            let cosine = dot(normal, incident)?;
            let ratio = ratio.first()?.like(cosine);
            let k = (ratio * ratio).mul_add(cosine.mul_add(cosine, -1), 1);
            let bent = minus(&scaled(incident, ratio), &scaled(normal, ratio.mul_add(cosine, k.sqrt())));
            let is_reflected = k.compare("lt", 0);
            bent.into_iter().map(|lane| is_reflected.select(0.like(lane), lane)).collect()
        }
        _ => return None,
    })
}

fn determinant<'a>(columns: &[Values<'a>]) -> Option<Value<'a>> {
    match columns {
        [only] => only.first().copied(),
        _ => {
            let terms = (0..columns.len()).filter_map(|at| Some(columns[at][0] * cofactor(columns, at, 0)?));
            terms.reduce(|sum, term| sum + term)
        }
    }
}

fn cofactor<'a>(columns: &[Values<'a>], column: usize, row: usize) -> Option<Value<'a>> {
    let mut minor = columns.to_vec();
    minor.remove(column);
    minor.iter_mut().for_each(|column| _ = column.remove(row));
    determinant(&minor).map(|value| if (column + row).is_multiple_of(2) { value } else { -value })
}

fn inverse<'a>(columns: &[Values<'a>]) -> Option<Values<'a>> {
    let (whole, sides) = (determinant(columns)?, 0..columns.len());
    let column = |column| sides.clone().map(|row| Some(cofactor(columns, column, row)? / whole)).collect();
    Some(transpose(&sides.clone().map(column).collect::<Option<Vec<_>>>()?).concat())
}

/// The least fraction that a normalised integer stands for, and the integer that stands for one.
fn range(ty: Scalar) -> (i64, i64) {
    match ty {
        Char => (-1, i8::MAX.into()),
        Short => (-1, i16::MAX.into()),
        Uchar => (0, u8::MAX.into()),
        _ => (0, u16::MAX.into()),
    }
}

fn pack<'a>(fractions: &[Value<'a>], ty: Scalar) -> Values<'a> {
    let (least, one) = range(ty);
    let integers: Values = fractions.iter().map(|it| (it.max(least).min(1) * one).round("rni").convert(ty)).collect();
    regroup(&integers, Uint)
}

fn unpack<'a>(word: &[Value<'a>], ty: Scalar) -> Values<'a> {
    let (least, one) = range(ty);
    regroup(word, ty).into_iter().map(|integer| fraction(integer, one).max(least)).collect()
}

/// `integer / one`, rounded as a division would be. The reciprocal is taken in two parts, which is quicker.
pub(super) fn fraction(integer: Value<'_>, one: i64) -> Value<'_> {
    let (number, reciprocal) = (integer.convert(Float), 1.0 / one as f64);
    let high = f64::from(reciprocal as f32);
    number.mul_add(high, number * (reciprocal - high))
}
