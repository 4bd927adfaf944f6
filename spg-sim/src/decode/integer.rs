//! Integer arithmetic.

use spg_ptx::Type;

use super::decoder::{Decoder, unsupported};
use super::emit::SCALAR;
use crate::Result;
use crate::registers::{CARRY, Reg, Registers, SINK, lanes};

/// An integer type of any width. Values are worked on as `i128`, where little can overflow.
#[derive(Clone, Copy)]
pub(super) struct Int {
    pub(super) bits: u32,
    pub(super) signed: bool,
}

impl Int {
    pub(super) fn of(ty: Type) -> Self {
        Self { bits: ty.size() * 8, signed: ty.is_signed() }
    }

    /// The value of the low bits.
    pub(super) fn value(self, bits: u64) -> i128 {
        let raised = bits << (64 - self.bits);
        if self.signed { (raised as i64 >> (64 - self.bits)).into() } else { (raised >> (64 - self.bits)).into() }
    }

    pub(super) fn saturate(self, value: i128) -> i128 {
        let span = 1i128 << (self.bits - u32::from(self.signed));
        value.clamp(if self.signed { -span } else { 0 }, span - 1)
    }

    /// The low or the high half of a product.
    fn product(self, a: u64, b: u64, high: bool) -> i128 {
        self.value((self.value(a).wrapping_mul(self.value(b)) >> if high { self.bits } else { 0 }) as u64)
    }
}

impl Decoder<'_> {
    /// Writes the low bits of `source` that `ty` covers, extended by its sign to 32 bits or to all of a wide `dest`.
    pub(super) fn extend(&mut self, dest: Reg, source: Reg, ty: Type) {
        let spare = 32u32.saturating_sub(ty.size() * 8);
        match (dest.high == SINK, ty.is_signed()) {
            _ if ty.size() == 8 => self.copy_register(dest, source),
            (true, false) => self.map1(dest, source, move |a: u32| a << spare >> spare),
            (true, true) => self.map1(dest, source, move |a: i32| a << spare >> spare),
            (false, false) => self.map1(dest, source, move |a: u32| u64::from(a << spare >> spare)),
            (false, true) => self.map1(dest, source, move |a: i32| i64::from(a << spare >> spare)),
        }
    }

    /// A value of type `ty` in a form on which 32-bit operations give the right answer.
    pub(super) fn extended(&mut self, source: Reg, ty: Type) -> Reg {
        if ty.size() >= 4 || source == Reg::ZERO {
            return source;
        }
        let (dest, extended) = self.scratch(ty);
        self.extend(dest, source, ty);
        extended
    }

    pub(super) fn integer(&mut self, opcode: &str) -> Result<()> {
        let ty = self.modifiers.ty()?;
        if matches!(ty, Type::U16x2 | Type::S16x2) {
            return self.integer_pair(opcode, ty);
        }
        if self.current().has("cc") || matches!(opcode, "addc" | "subc" | "madc") {
            return self.with_carry(opcode, ty);
        }
        let int = Int::of(ty);
        let part = if opcode.starts_with("mul") || opcode.starts_with("mad") {
            self.modifiers.require(&["lo", "hi", "wide"])?
        } else {
            ""
        };
        let (high, saturating) = (part == "hi", self.modifiers.take("sat"));
        let finish = move |value: i128| if saturating { int.saturate(value) as u64 } else { value as u64 };
        let value = move |bits| int.value(bits);
        match (opcode, part) {
            ("add" | "sub" | "neg", _) | ("mul" | "mad", "lo") if !saturating => self.wrapping(opcode, ty),
            ("mul" | "mad", "wide") if ty.size() < 8 && !saturating => self.widening(ty, opcode == "mad"),
            ("min" | "max", _) if ty.size() < 8 && !saturating => self.extreme(ty, opcode == "max"),
            ("div" | "rem" | "abs", _) | ("mul", "hi") if ty.size() == 4 && !saturating => self.word(opcode, ty),
            ("min", _) => self.scalar(&[ty; 2], SCALAR, move |[a, b, ..]| finish(value(a).min(value(b)))),
            ("max", _) => self.scalar(&[ty; 2], SCALAR, move |[a, b, ..]| finish(value(a).max(value(b)))),
            ("add", _) => self.scalar(&[ty; 2], SCALAR, move |[a, b, ..]| finish(value(a) + value(b))),
            ("sub", _) => self.scalar(&[ty; 2], SCALAR, move |[a, b, ..]| finish(value(a) - value(b))),
            ("abs", _) => self.scalar(&[ty], SCALAR, move |[a, ..]| finish(value(a).abs())),
            ("sad", _) => {
                self.scalar(&[ty; 3], SCALAR, move |[a, b, c, _]| finish((value(a) - value(b)).abs() + value(c)))
            }
            ("mul" | "mad", "hi") => {
                let types = &[ty; 3][..2 + usize::from(opcode == "mad")];
                self.scalar(types, SCALAR, move |[a, b, c, _]| finish(int.product(a, b, true) + value(c)))
            }
            ("mul24" | "mad24", "lo" | "hi") => {
                let (types, factor) = (&[ty; 3][..2 + usize::from(opcode == "mad24")], Int { bits: 24, ..int });
                let product = move |a, b| (factor.value(a) * factor.value(b)) >> if high { 16 } else { 0 };
                self.scalar(types, SCALAR, move |[a, b, c, _]| finish(value(product(a, b) as u64) + value(c)))
            }
            // Hardware gives all ones for a division by zero.
            ("div", _) => {
                self.scalar(&[ty; 2], SCALAR, move |[a, b, ..]| finish(value(a).checked_div(value(b)).unwrap_or(-1)))
            }
            ("rem", _) => {
                self.scalar(&[ty; 2], SCALAR, move |[a, b, ..]| finish(value(a).checked_rem(value(b)).unwrap_or(-1)))
            }
            _ => Err(unsupported()),
        }
    }

    /// Operations whose low bits depend on no higher ones, so that the 32-bit form serves 16 bits too.
    fn wrapping(&mut self, opcode: &str, ty: Type) -> Result<()> {
        let count = match opcode {
            "neg" => 1,
            "mad" => 3,
            _ => 2,
        };
        let (dest, mut sources) = self.operands(&[ty; 3][..count])?;
        if opcode == "neg" {
            sources = [Reg::ZERO, sources[0], Reg::ZERO];
        }
        match (opcode, ty.size()) {
            ("add", 8) => self.map2(dest, sources, u64::wrapping_add),
            ("add", _) => self.map2(dest, sources, u32::wrapping_add),
            ("sub" | "neg", 8) => self.map2(dest, sources, u64::wrapping_sub),
            ("sub" | "neg", _) => self.map2(dest, sources, u32::wrapping_sub),
            (_, 8) => self.map(dest, sources, |a: u64, b, c| a.wrapping_mul(b).wrapping_add(c)),
            _ => self.map(dest, sources, |a: u32, b, c| a.wrapping_mul(b).wrapping_add(c)),
        }
        Ok(())
    }

    /// The 32-bit forms that index arithmetic is full of.
    fn word(&mut self, opcode: &str, ty: Type) -> Result<()> {
        let (dest, sources) = self.operands(&[ty; 2][usize::from(opcode == "abs")..])?;
        match (opcode, ty.is_signed()) {
            ("abs", _) => self.map1(dest, sources[0], i32::wrapping_abs),
            ("mul", true) => self.map2(dest, sources, |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
            ("mul", false) => self.map2(dest, sources, |a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
            ("div", true) => self.map2(dest, sources, |a: i32, b| if b == 0 { -1 } else { a.wrapping_div(b) }),
            ("div", false) => self.map2(dest, sources, |a: u32, b| a.checked_div(b).unwrap_or(!0)),
            (_, true) => self.map2(dest, sources, |a: i32, b| if b == 0 { -1 } else { a.wrapping_rem(b) }),
            (_, false) => self.map2(dest, sources, |a: u32, b| a.checked_rem(b).unwrap_or(!0)),
        }
        self.weigh(6);
        Ok(())
    }

    fn widening(&mut self, ty: Type, adds: bool) -> Result<()> {
        let (dest, [a, b, c]) = self.operands(&[ty, ty, Type::B64][..2 + usize::from(adds)])?;
        let sources = [self.extended(a, ty), self.extended(b, ty), c];
        match ty {
            Type::S32 => self.map(dest, sources, |a: i32, b: i32, c| (i64::from(a) * i64::from(b)).wrapping_add(c)),
            Type::U32 => self.map(dest, sources, |a: u32, b: u32, c| (u64::from(a) * u64::from(b)).wrapping_add(c)),
            _ => self.map(dest, sources, |a: u32, b, c| a.wrapping_mul(b).wrapping_add(c)),
        }
        Ok(())
    }

    fn extreme(&mut self, ty: Type, is_max: bool) -> Result<()> {
        let floor = if self.modifiers.take("relu") { 0 } else { i32::MIN };
        let (dest, [a, b, c]) = self.operands(&[ty; 2])?;
        let sources = [self.extended(a, ty), self.extended(b, ty), c];
        match (ty.is_signed(), is_max) {
            (true, true) => self.map2(dest, sources, move |a: i32, b| a.max(b).max(floor)),
            (true, false) => self.map2(dest, sources, move |a: i32, b| a.min(b).max(floor)),
            (false, true) => self.map2(dest, sources, u32::max),
            (false, false) => self.map2(dest, sources, u32::min),
        }
        Ok(())
    }

    fn integer_pair(&mut self, opcode: &str, ty: Type) -> Result<()> {
        let operation: fn(i128, i128) -> i128 = match opcode {
            "add" => i128::wrapping_add,
            "min" => i128::min,
            "max" => i128::max,
            _ => return Err(unsupported()),
        };
        let (int, floor) =
            (Int { bits: 16, signed: ty.is_signed() }, if self.modifiers.take("relu") { 0 } else { i128::MIN });
        let half = move |a, b| operation(int.value(a), int.value(b)).max(floor) as u64 & 0xffff;
        self.scalar(&[ty; 2], SCALAR, move |[a, b, ..]| half(a, b) | half(a >> 16, b >> 16) << 16)
    }

    fn with_carry(&mut self, opcode: &str, ty: Type) -> Result<()> {
        let (subtracts, takes_carry, gives_carry) =
            (opcode.starts_with("sub"), opcode.ends_with('c'), self.modifiers.take("cc"));
        let high = match opcode {
            "mad" | "madc" => Some(self.modifiers.require(&["lo", "hi"])? == "hi"),
            "add" | "addc" | "sub" | "subc" => None,
            _ => return Err(unsupported()),
        };
        let (dest, sources) = self.operands::<3>(&[ty; 3][..2 + usize::from(high.is_some())])?;
        let (int, unsigned) = (Int::of(ty), Int { signed: false, ..Int::of(ty) });
        let run = move |registers: &mut Registers| {
            for lane in lanes(registers.active) {
                let [a, b, c] = sources.map(|source| registers.get(source, lane));
                let (a, b) = high.map_or((a, b), |high| (int.product(a, b, high) as u64, c));
                // The hardware subtracts by adding the complement, so its flag means "no borrow".
                let carry = if takes_carry { registers.get(Reg::source(CARRY), lane) } else { subtracts.into() };
                let sum = unsigned.value(a) + unsigned.value(if subtracts { !b } else { b }) + i128::from(carry);
                registers.put(dest, lane, sum as u64);
                if gives_carry {
                    registers.put(Reg::dest(CARRY), lane, (sum >> int.bits) as u64);
                }
            }
        };
        self.compute(dest, [sources[0], sources[1], sources[2], Reg::ZERO], Box::new(run), SCALAR);
        Ok(())
    }
}
