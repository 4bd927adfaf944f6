//! Logic, shifts and other work on bits.

use spg_ptx::Type;

use super::decoder::{Decoder, unsupported};
use super::emit::SCALAR;
use super::integer::Int;
use crate::Result;

/// A mask of the lowest `count` bits.
fn low_bits(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count.min(64) as u32)
}

impl Decoder<'_> {
    pub(super) fn logic(&mut self, opcode: &str) -> Result<()> {
        let ty = self.modifiers.ty()?;
        if opcode == "lop3" {
            return self.scalar(&[ty; 4], SCALAR, |[a, b, c, table]| {
                let term = |row: u64| {
                    [(a, 4), (b, 2), (c, 1)].iter().fold(!0, |all, &(x, bit)| all & if row & bit == 0 { !x } else { x })
                };
                (0..8).filter(|row| table >> row & 1 != 0).fold(0, |result, row| result | term(row))
            });
        }
        if opcode == "cnot" {
            return self.scalar(&[ty], SCALAR, move |[a, ..]| (Int::of(ty).value(a) == 0).into());
        }
        let (dest, mut sources) = self.operands(&[ty; 2][usize::from(opcode == "not")..])?;
        if opcode == "not" {
            sources[1] = self.constant(u64::MAX);
        }
        match (opcode, ty.size()) {
            ("and", 8) => self.map2(dest, sources, |a: u64, b: u64| a & b),
            ("and", _) => self.map2(dest, sources, |a: u32, b: u32| a & b),
            ("or", 8) => self.map2(dest, sources, |a: u64, b: u64| a | b),
            ("or", _) => self.map2(dest, sources, |a: u32, b: u32| a | b),
            (_, 8) => self.map2(dest, sources, |a: u64, b: u64| a ^ b),
            _ => self.map2(dest, sources, |a: u32, b: u32| a ^ b),
        }
        Ok(())
    }

    pub(super) fn shift(&mut self, left: bool) -> Result<()> {
        let ty = self.modifiers.ty()?;
        let (dest, mut sources) = self.operands(&[ty, Type::U32])?;
        if !left {
            sources[0] = self.extended(sources[0], ty);
        }
        // Shifting all lanes by one amount vectorises on any host.
        let fixed = match *self.operand(2)? {
            spg_ptx::Operand::Constant(amount) => Some(amount.bits(Type::U32) as u32).filter(|&amount| amount < 32),
            _ => None,
        };
        match (left, ty.is_signed(), ty.size(), fixed) {
            (true, _, 8, Some(amount)) => self.map1(dest, sources[0], move |a: u64| a.wrapping_shl(amount)),
            (true, _, 8, None) => self.map2(dest, sources, u64::unbounded_shl),
            (false, true, 8, _) => self.map2(dest, sources, i64::unbounded_shr),
            (false, false, 8, _) => self.map2(dest, sources, u64::unbounded_shr),
            (true, _, _, Some(amount)) => self.map1(dest, sources[0], move |a: u32| a.wrapping_shl(amount)),
            (false, true, _, Some(amount)) => self.map1(dest, sources[0], move |a: i32| a.wrapping_shr(amount)),
            (false, false, _, Some(amount)) => self.map1(dest, sources[0], move |a: u32| a.wrapping_shr(amount)),
            (true, _, _, None) => self.map2(dest, sources, u32::unbounded_shl),
            (false, true, _, None) => self.map2(dest, sources, i32::unbounded_shr),
            (false, false, _, None) => self.map2(dest, sources, u32::unbounded_shr),
        }
        Ok(())
    }

    /// Takes `.clamp` or `.wrap`, and gives what it does to a number of bits.
    pub(super) fn amount_limit(&mut self) -> Result<fn(u64) -> u64> {
        Ok(if self.modifiers.require(&["clamp", "wrap"])? == "clamp" { |n| n.min(32) } else { |n| n % 32 })
    }

    pub(super) fn funnel_shift(&mut self) -> Result<()> {
        let (left, limit) = (self.modifiers.require(&["l", "r"])? == "l", self.amount_limit()?);
        self.modifiers.require(&["b32"])?;
        self.scalar(&[Type::B32; 3], SCALAR, move |[low, high, amount, _]| {
            if left { (high << 32 | low) << limit(amount) >> 32 } else { (high << 32 | low) >> limit(amount) }
        })
    }

    pub(super) fn bit_count(&mut self, opcode: &str) -> Result<()> {
        let ty = self.modifiers.ty()?;
        let int = Int::of(ty);
        let spare = 64 - int.bits;
        match opcode {
            "popc" => self.scalar(&[ty], SCALAR, move |[a, ..]| (a << spare).count_ones().into()),
            "clz" => self.scalar(&[ty], SCALAR, move |[a, ..]| (a << spare).leading_zeros().min(int.bits).into()),
            "brev" => self.scalar(&[ty], SCALAR, move |[a, ..]| (a << spare).reverse_bits()),
            "bfind" => {
                let as_shift = self.modifiers.take("shiftamt");
                self.scalar(&[ty], SCALAR, move |[a, ..]| {
                    let highest = int.value(a).max(!int.value(a)).checked_ilog2();
                    highest.map_or(u32::MAX, |bit| if as_shift { int.bits - 1 - bit } else { bit }).into()
                })
            }
            _ => self.scalar(&[ty; 3], SCALAR, |[mask, base, offset, _]| {
                let (base, offset, is_set) = (base.min(32), offset as i32, |bit: &u64| mask >> bit & 1 != 0);
                let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
                let found = match offset {
                    0 => Some(base).filter(is_set),
                    1.. => (base..32).filter(is_set).nth(skipped),
                    _ => (0..=base).rev().filter(is_set).nth(skipped),
                };
                found.unwrap_or(u64::MAX)
            }),
        }
    }

    pub(super) fn bit_field(&mut self, opcode: &str) -> Result<()> {
        let ty = self.modifiers.ty()?;
        let int = Int::of(ty);
        let field = move |value: i128, length: u64| match length {
            0 => 0,
            _ => Int { bits: length.min(64) as u32, ..int }.value(value as u64) as u64,
        };
        match opcode {
            "bfe" => self.scalar(&[ty, Type::U32, Type::U32], SCALAR, move |[a, start, length, _]| {
                field(int.value(a) >> (start & 255).min(64), length & 255)
            }),
            "bfi" => self.scalar(&[ty, ty, Type::U32, Type::U32], SCALAR, |[inserted, into, start, length]| {
                let mask = low_bits(length & 255).unbounded_shl(start as u32 & 255);
                into & !mask | inserted.unbounded_shl(start as u32 & 255) & mask
            }),
            "bmsk" => {
                let limit = self.amount_limit()?;
                self.scalar(&[ty; 2], SCALAR, move |[start, length, ..]| low_bits(limit(length)) << limit(start))
            }
            _ => {
                let limit = self.amount_limit()?;
                self.scalar(&[ty; 2], SCALAR, move |[a, length, ..]| field(a.into(), limit(length)))
            }
        }
    }

    pub(super) fn permute(&mut self) -> Result<()> {
        self.modifiers.require(&["b32"])?;
        // What each mode amounts to in the generic form, by the low two bits of the selector.
        let selectors: Option<[u64; 4]> = self.modifiers.take_with(|mode| match mode {
            "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
            "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
            "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
            "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
            "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
            "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
            _ => None,
        });
        self.scalar(&[Type::B32; 3], SCALAR, move |[a, b, selector, _]| {
            let (bytes, selector) =
                ((b << 32 | a).to_le_bytes(), selectors.map_or(selector, |all| all[selector as usize % 4]));
            let pick = |shift: u32| {
                let byte = bytes[(selector >> shift) as usize % 8];
                if selector >> shift & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
            };
            u32::from_le_bytes([pick(0), pick(4), pick(8), pick(12)]).into()
        })
    }

    pub(super) fn dot_product(&mut self, of_four: bool) -> Result<()> {
        let (a_type, b_type) = (self.modifiers.ty()?, self.modifiers.ty()?);
        if (a_type.size(), b_type.size()) != (4, 4) {
            return Err(unsupported());
        }
        let skipped = if !of_four && self.modifiers.require(&["lo", "hi"])? == "hi" { 16 } else { 0 };
        let (a_int, b_int) =
            (Int { bits: if of_four { 8 } else { 16 }, ..Int::of(a_type) }, Int { bits: 8, ..Int::of(b_type) });
        self.scalar(&[Type::B32; 3], SCALAR, move |[a, b, c, _]| {
            let products =
                (0..32 / a_int.bits).map(|k| a_int.value(a >> (k * a_int.bits)) * b_int.value(b >> (k * 8 + skipped)));
            c.wrapping_add(products.sum::<i128>() as u64)
        })
    }
}
