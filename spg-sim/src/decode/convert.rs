//! Moves and conversions.

use spg_ptx::{Operand, Type};

use super::decoder::{Decoder, invalid, unsupported};
use super::emit::SCALAR;
use super::float::Treatment;
use super::integer::Int;
use crate::Result;
use crate::float::{Float, Rounding};
use crate::registers::{Reg, SINK};

impl Decoder<'_> {
    pub(super) fn mov(&mut self) -> Result<()> {
        let (count, ty) = (self.modifiers.vector(), self.modifiers.ty()?);
        match (self.operand(0)?, self.operand(1)?) {
            (Operand::Vector(targets), Operand::Vector(values)) if targets.len() == count && values.len() == count => {
                let staged = values.iter().map(|value| self.staged(value, ty)).collect::<Result<Vec<_>>>()?;
                for (target, value) in targets.iter().zip(staged) {
                    let dest = self.write(target)?;
                    self.copy_register(dest, value);
                }
                Ok(())
            }
            _ if count > 1 => Err(unsupported()),
            (Operand::Vector(targets), value) => self.unpack(targets, value, ty),
            (_, Operand::Vector(values)) => self.pack(values, ty),
            (target, value) => {
                self.forward_product(false);
                self.assign(target, value, ty)
            }
        }
    }

    pub(super) fn assign(&mut self, target: &Operand, value: &Operand, ty: Type) -> Result<()> {
        let source = self.read(value, ty)?;
        if self.is_invariant(value) {
            return self.assign_invariant(target, source);
        }
        let dest = self.write(target)?;
        self.copy_register(dest, source);
        Ok(())
    }

    /// A copy of a value, which the instruction's own results cannot overwrite.
    fn staged(&mut self, value: &Operand, ty: Type) -> Result<Reg> {
        let (source, (dest, copy)) = (self.read(value, ty)?, self.scratch(ty));
        self.copy_register(dest, source);
        Ok(copy)
    }

    fn part_bits(parts: &[Operand], ty: Type) -> Result<u32> {
        if matches!(parts.len(), 1 | 2 | 4) {
            Ok(ty.size() * 8 / parts.len() as u32)
        } else {
            Err(invalid("a vector has 2 or 4 elements"))
        }
    }

    fn unpack(&mut self, targets: &[Operand], value: &Operand, ty: Type) -> Result<()> {
        let (bits, source) = (Self::part_bits(targets, ty)?, self.read(value, ty)?);
        for (target, at) in targets.iter().zip((0..).step_by(bits as usize)) {
            let (dest, word) = (self.write(target)?, if at < 32 { source.low } else { source.high });
            if bits == 64 {
                self.copy_register(dest, source);
            } else {
                self.map1(dest, Reg::source(word), move |word: u32| word.wrapping_shr(at));
            }
        }
        Ok(())
    }

    fn pack(&mut self, values: &[Operand], ty: Type) -> Result<()> {
        let bits = Self::part_bits(values, ty)?;
        let mut parts = [Reg::ZERO; 4];
        for (part, value) in parts.iter_mut().zip(values) {
            *part = self.read(value, if bits == 64 { Type::B64 } else { Type::B32 })?;
        }
        let dest = self.dest(0)?;
        match (bits, values.len()) {
            (32, 2) => self.copy_register(dest, Reg { low: parts[0].low, high: parts[1].low }),
            (16, 2) => {
                self.map2(dest, [parts[0], parts[1], Reg::ZERO], |low: u32, high: u32| low & 0xffff | high << 16)
            }
            _ => {
                let join = move |whole: u64, part: u64| whole.unbounded_shl(bits) | part & u64::MAX >> (64 - bits);
                self.scalar_into(dest, parts, SCALAR, Box::new(move |parts| parts.into_iter().rev().fold(0, join)));
            }
        }
        Ok(())
    }

    pub(super) fn convert(&mut self) -> Result<()> {
        if self.modifiers.take("pack") {
            return self.saturate_and_pack();
        }
        let (to, from) = (self.modifiers.ty()?, self.modifiers.ty()?);
        match (Float::of(to), Float::of(from)) {
            (None, None) => self.integer_to_integer(to, from),
            (Some(format), None) => self.integer_to_float(format, from),
            (None, Some(format)) => self.float_to_integer(to, from, format),
            (Some(to_format), Some(from_format)) => self.float_to_float((to, to_format), (from, from_format)),
        }
    }

    fn integer_to_integer(&mut self, to: Type, from: Type) -> Result<()> {
        if self.modifiers.take("sat") {
            return self.scalar(&[from], SCALAR, move |[a, ..]| Int::of(to).saturate(Int::of(from).value(a)) as u64);
        }
        let (dest, [source]) = self.operands(&[from])?;
        let narrower = if to.size() <= from.size() { to } else { from };
        self.extend(dest, source, narrower);
        // A register wider than the result's type is filled by the sign of that type.
        if narrower.is_signed() && !to.is_signed() && to.size() < if dest.high == SINK { 4 } else { 8 } {
            self.extend(dest, dest, to);
        }
        Ok(())
    }

    fn integer_to_float(&mut self, format: Float, from: Type) -> Result<()> {
        let (rounding, saturate) =
            (self.modifiers.rounding("").unwrap_or(Rounding::Nearest), self.modifiers.take("sat"));
        self.modifiers.take("ftz");
        if (format, rounding, saturate) != (Float::F32, Rounding::Nearest, false) || from.size() == 8 {
            let treatment = Treatment { format, flush: false, saturate, rectify: false };
            let convert =
                move |[a, ..]: [u64; 4]| treatment.output(format.round_integer(Int::of(from).value(a), rounding));
            return self.scalar(&[from], SCALAR, convert);
        }
        let (dest, [source]) = self.operands(&[from])?;
        let spare = 32 - from.size() * 8;
        match from {
            _ if from.is_signed() => self.map1(dest, source, move |a: i32| (a << spare >> spare) as f32),
            _ if spare > 0 => self.map1(dest, source, move |a: u32| (a << spare >> spare) as i32 as f32),
            _ => self.map1(dest, source, |a: u32| a as f32),
        }
        Ok(())
    }

    fn float_to_integer(&mut self, to: Type, from: Type, format: Float) -> Result<()> {
        let rounding = self.modifiers.rounding("i").ok_or_else(unsupported)?;
        let treatment = Treatment { format, flush: self.modifiers.take("ftz"), saturate: false, rectify: false };
        self.modifiers.take("sat");
        let (dest, [source]) = self.operands(&[from])?;
        match (to, from, dest.high) {
            (Type::S32 | Type::U32, Type::F32, SINK)
                if !treatment.flush || matches!(rounding, Rounding::Zero | Rounding::Nearest) =>
            {
                let whole = if rounding == Rounding::Zero {
                    source
                } else {
                    self.round_single(dest, source, rounding);
                    dest
                };
                if to == Type::S32 {
                    self.map1(dest, whole, |a: f32| a as i32)
                } else {
                    self.map1(dest, whole, |a: f32| a as u32)
                }
            }
            _ => {
                let int = Int::of(to);
                let nan = if from == Type::F64 || int.bits == 64 { int.value(1 << (int.bits - 1)) } else { 0 };
                let convert = move |[a, ..]: [u64; 4]| match rounding.to_whole(treatment.input(a)) {
                    whole if whole.is_nan() => nan as u64,
                    whole if int.signed => int.saturate((whole as i64).into()) as u64,
                    whole => int.saturate((whole as u64).into()) as u64,
                };
                self.scalar_into(dest, [source, Reg::ZERO, Reg::ZERO, Reg::ZERO], SCALAR, Box::new(convert));
            }
        }
        Ok(())
    }

    fn float_to_float(&mut self, (to, format): (Type, Float), (from, from_format): (Type, Float)) -> Result<()> {
        let (whole, rounding) =
            (self.modifiers.rounding("i"), self.modifiers.rounding("").unwrap_or(Rounding::Nearest));
        let [flush, saturate, rectify, finite] =
            ["ftz", "sat", "relu", "satfinite"].map(|word| self.modifiers.take(word));
        if (to, from, flush) == (Type::F32, Type::F32, false) && whole.is_some() != saturate {
            let (dest, [source]) = self.operands(&[from])?;
            match whole {
                Some(rounding) => self.round_single(dest, source, rounding),
                None => self.saturate_single(dest, source),
            }
            return Ok(());
        }
        if (to, from, flush, saturate) == (Type::F32, Type::Bf16, false, false) {
            let (dest, [source]) = self.operands(&[from])?;
            self.map1(dest, source, |a: u32| a << 16);
            return Ok(());
        }
        // `.ftz` touches single precision only.
        let source = Treatment { format: from_format, flush: flush && from == Type::F32, saturate, rectify };
        let result = Treatment { format, flush: flush && to == Type::F32, ..source };
        let convert = move |bits: u64| {
            let value = source.input(bits);
            let bits = match whole {
                // To and from double precision, a NaN keeps its sign and the top of its payload.
                None if value.is_nan() && from == Type::F64 => format.keep_payload(value),
                None if value.is_nan() && source.flush && to == Type::F64 => {
                    format.keep_payload(from_format.widen(from_format.nan(&[])))
                }
                Some(mode) if !value.is_nan() => format.narrow(mode.to_whole(value), rounding),
                _ => format.narrow(value, rounding),
            };
            result.output(bits - u64::from(finite && bits & !format.sign() == format.infinity()))
        };
        if matches!(to, Type::F16x2 | Type::Bf16x2) {
            self.scalar(&[from; 2], 2 * SCALAR, move |[high, low, ..]| convert(high) << 16 | convert(low))
        } else {
            self.scalar(&[from], SCALAR, move |[a, ..]| convert(a))
        }
    }

    fn saturate_and_pack(&mut self) -> Result<()> {
        let name = self.modifiers.require(&["u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"])?;
        let int = Int { bits: name[1..].parse().map_err(|_| unsupported())?, signed: name.starts_with('s') };
        self.modifiers.ignore(|word| matches!(word, "sat" | "s32" | "b32"));
        let part = move |bits: u64| int.saturate((bits as i32).into()) as u64 & ((1 << int.bits) - 1);
        let types = &[Type::S32; 3][usize::from(int.bits == 16)..];
        self.scalar(types, SCALAR, move |[a, b, rest, _]| (rest << int.bits | part(a)) << int.bits | part(b))
    }
}
