//! Atomic operations.

use spg_ptx::{Operand, Type};

use super::decoder::{Decoder, invalid, unsupported};
use super::emit::SLOW;
use super::integer::Int;
use super::memory::{is_cache_hint, is_ordering};
use crate::Result;
use crate::float::{Float, Rounding};
use crate::program::{AddressSpace, Atomic, Effect, MAX_ACCESS_BYTES, Pc, Strength, Update};
use crate::registers::Reg;

const OPERATIONS: [&str; 10] = ["add", "min", "max", "and", "or", "xor", "inc", "dec", "cas", "exch"];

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
        let operation = self.modifiers.require(&OPERATIONS)?;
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
        // A count that is read ahead of its update is stale. The other operations put a stale guess right.
        if !matches!(operation, "add" | "inc" | "dec") {
            let pc = self.out.program.ops.len() as Pc;
            let [in_shared, in_global] = &mut self.out.program.last_atomics;
            *in_shared = if location.space == AddressSpace::Device { *in_shared } else { pc };
            *in_global = if location.may_be_global() { pc } else { *in_global };
        }
        // A sum is the same with a sign as without.
        let is_signed = ty.is_signed() && operation != "add";
        let kind = (OPERATIONS.iter().take_while(|&&it| it != operation).count() as u8, ty.size() as u8, is_signed);
        let atomic = Atomic { elements, element_size: ty.size() as usize, update, kind, is_read };
        self.effect(Effect::Atomic(location, atomic), SLOW * count as u32)
    }
}
