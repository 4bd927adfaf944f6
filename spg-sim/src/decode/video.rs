//! The video instructions, behind the SIMD intrinsics and some of CUB.

use spg_ptx::{Operand, Type};

use super::compare::Relation;
use super::decoder::{Decoder, invalid, unsupported};
use super::emit::SLOW;
use super::integer::Int;
use crate::Result;
use crate::registers::Reg;

type Operation = Box<dyn Fn(i128, i128) -> i128 + Send + Sync>;

/// What the scalar and the SIMD forms have in common.
struct Video<'a> {
    operation: Operation,
    /// The types of the result and of the two sources.
    ints: [Int; 3],
    selectors: [Option<&'a str>; 3],
    saturating: bool,
    /// How the result is combined with the third source.
    secondary: Option<fn(i128, i128) -> i128>,
}

/// The width in bits of a selector such as `b31`, and its indices, lowest lane first.
fn selection(selector: &str) -> Result<(u32, Vec<u32>)> {
    let (bits, digits) = selector
        .strip_prefix('b')
        .map(|it| (8, it))
        .or(selector.strip_prefix('h').map(|it| (16, it)))
        .ok_or_else(unsupported)?;
    let indices = digits.chars().rev().map(|digit| digit.to_digit(64 / bits)).collect::<Option<Vec<_>>>();
    Ok((bits, indices.ok_or_else(|| invalid("a selector is out of range"))?))
}

impl<'a> Decoder<'a> {
    pub(super) fn video(&mut self, opcode: &str) -> Result<()> {
        let name = opcode.trim_end_matches(['2', '4']);
        let operation: Operation = match name {
            "vadd" => Box::new(|a, b| a + b),
            "vsub" => Box::new(|a, b| a - b),
            "vabsdiff" => Box::new(|a, b| (a - b).abs()),
            "vavrg" => Box::new(|a, b| (a + b + i128::from(a + b >= 0)) >> 1),
            "vmin" => Box::new(i128::min),
            "vmax" => Box::new(i128::max),
            "vshl" | "vshr" => {
                let (limit, left) = (self.amount_limit()?, name == "vshl");
                Box::new(move |a, b| if left { a << limit(b as u64) } else { a >> limit(b as u64) })
            }
            "vset" => {
                let relation = self.modifiers.take_with(Relation::named).ok_or_else(unsupported)?;
                Box::new(move |a, b| relation.holds(a, b).into())
            }
            _ => return Err(unsupported()),
        };
        let result = if name == "vset" { Type::U32 } else { self.modifiers.ty()? };
        let ints = [result, self.modifiers.ty()?, self.modifiers.ty()?].map(|ty| Int { bits: 32, ..Int::of(ty) });
        let secondary = self.modifiers.one_of(&["add", "min", "max"]).map(|word| match word {
            "add" => i128::wrapping_add,
            "min" => i128::min,
            _ => i128::max,
        });
        let mut video =
            Video { operation, ints, selectors: [None; 3], saturating: self.modifiers.take("sat"), secondary };
        let mut regs = [Reg::ZERO; 5];
        for index in (0..self.current().operands.len().clamp(3, 4)).rev() {
            let whole = match self.operand(index)? {
                Operand::Part(id, selector) if index < 3 => {
                    video.selectors[index] = Some(selector);
                    &Operand::Register(*id)
                }
                other => other,
            };
            regs[index] = if index == 0 { self.write(whole)? } else { self.read(whole, Type::B32)? };
        }
        let function = match &opcode[name.len()..] {
            "" => video.scalar()?,
            "2" => video.simd(16)?,
            "4" => video.simd(8)?,
            _ => return Err(unsupported()),
        };
        let [dest, sources @ ..] = regs;
        self.scalar_into(dest, sources, SLOW, function);
        Ok(())
    }
}

impl Video<'_> {
    fn scalar(self) -> Result<super::emit::Scalar> {
        let Self { operation, ints, selectors, saturating, secondary } = self;
        let mut parts = ints.map(|int| (int, 0));
        for (part, selector) in parts.iter_mut().zip(selectors) {
            if let Some((bits, indices)) = selector.map(selection).transpose()? {
                *part = (Int { bits, ..part.0 }, indices.first().ok_or_else(unsupported)? * bits);
            }
        }
        let [(result, at), (a_int, a_shift), (b_int, b_shift)] = parts;
        Ok(Box::new(move |[a, b, c, _]| {
            let value = operation(a_int.value(a >> a_shift), b_int.value(b >> b_shift));
            let value = if saturating { result.saturate(value) } else { value };
            let mask = ((1 << result.bits) - 1) << at;
            secondary.map_or(c & !mask | (value as u64) << at & mask, |combine| combine(value, ints[0].value(c)) as u64)
        }))
    }

    fn simd(self, bits: u32) -> Result<super::emit::Scalar> {
        let Self { operation, ints, selectors, saturating, secondary } = self;
        let count = 32 / bits;
        let indices = |operand: usize, first: u32| match selectors[operand].map(selection).transpose()? {
            None => Ok((first..first + count).collect()),
            Some((width, indices)) if width == bits && (operand == 0 || indices.len() == count as usize) => Ok(indices),
            Some(_) => Err(unsupported()),
        };
        let (written, a_lanes, b_lanes): (Vec<u32>, _, _) = (indices(0, 0)?, indices(1, 0)?, indices(2, count)?);
        let [result, a_int, b_int] = ints.map(|int| Int { bits, ..int });
        Ok(Box::new(move |[a, b, c, _]| {
            written.iter().filter(|&&lane| lane < count).fold(c, |merged, &lane| {
                let pick = |lanes: &[u32]| (b << 32 | a) >> (lanes[lane as usize] * bits);
                let value = operation(a_int.value(pick(&a_lanes)), b_int.value(pick(&b_lanes)));
                let value = if saturating { result.saturate(value) } else { value };
                let mask = ((1 << bits) - 1) << (lane * bits);
                secondary.map_or(merged & !mask | (value as u64) << (lane * bits) & mask, |add| {
                    add(value, merged.into()) as u64
                })
            })
        }))
    }
}
