//! Atomic operations.

use spg_ptx::{Operand, Type};

use super::decoder::{Decoder, invalid, unsupported};
use super::emit::SLOW;
use super::integer::Int;
use super::memory::{is_cache_hint, is_ordering};
use crate::Result;
use crate::float::{Float, Rounding};
use crate::program::{Atomic, Effect, MAX_ACCESS_BYTES, Strength, Update};
use crate::registers::Reg;

fn integer_update(operation: &str, int: Int) -> Update {
    let update: fn(i128, i128, i128) -> i128 = match operation {
        "add" => |old, b, _| old + b,
        "min" => |old, b, _| old.min(b),
        "max" => |old, b, _| old.max(b),
        "and" => |old, b, _| old & b,
        "or" => |old, b, _| old | b,
        "xor" => |old, b, _| old ^ b,
        "inc" => |old, last, _| if old >= last { 0 } else { old + 1 },
        "dec" => |old, last, _| if old == 0 || old > last { last } else { old - 1 },
        "cas" => |old, expected, new| if old == expected { new } else { old },
        _ => |_, new, _| new,
    };
    Box::new(move |old, b, c, _| update(int.value(old), int.value(b), int.value(c)) as u64)
}

fn float_sum(ty: Type, format: Float) -> Update {
    let add = move |a: u64, b: u64| format.add(format.widen(a), format.widen(b), Rounding::Nearest);
    Box::new(move |old, b, _, is_global| match ty {
        Type::F16x2 | Type::Bf16x2 => add(old, b) | add(old >> 16, b >> 16) << 16,
        // The adder in the GPU's memory system has no single-precision subnormals.
        Type::F32 if is_global => format.flush(add(format.flush(old), format.flush(b))),
        _ => add(old, b),
    })
}

impl Decoder<'_> {
    pub(super) fn atomic(&mut self, has_result: bool) -> Result<()> {
        self.fence_if_releasing()?;
        self.modifiers.ignore(|word| is_cache_hint(word) || is_ordering(word) || word == "noftz");
        let operation =
            self.modifiers.require(&["add", "min", "max", "and", "or", "xor", "inc", "dec", "cas", "exch"])?;
        let (count, ty, first) = (self.modifiers.vector(), self.modifiers.ty()?, usize::from(has_result));
        let update = match Float::of(ty) {
            None => integer_update(operation, Int::of(ty)),
            Some(format) if operation == "add" => float_sum(ty, format),
            Some(_) => return Err(unsupported()),
        };
        let location = self.location(first, Strength::Atomic)?;
        let values = self.operand(first + 1)?.elements();
        let results = if has_result { self.operand(0)?.elements() } else { &[] };
        if values.len() != count || results.len() != count * first || count * ty.size() as usize > MAX_ACCESS_BYTES {
            return Err(invalid("its vector has the wrong length"));
        }
        let replacement = if operation == "cas" { self.source(first + 2, ty)? } else { Reg::ZERO };
        let mut elements = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let value = self.read(value, ty)?;
            elements.push([self.write(results.get(index).unwrap_or(&Operand::Sink))?, value, replacement]);
        }
        let is_read =
            results.iter().filter_map(Operand::register).any(|id| self.registers.usage[id.index()].mentions > 1);
        let commutes = !ty.is_float() && !matches!(operation, "cas" | "exch" | "inc" | "dec");
        self.out.program.observes_order |= (is_read || !commutes) && location.may_be_global();
        let atomic = Atomic { elements, element_size: ty.size() as usize, update, is_read };
        self.effect(Effect::Atomic(location, atomic), SLOW * count as u32)
    }
}
