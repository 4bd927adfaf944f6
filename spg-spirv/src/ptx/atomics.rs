//! Atomic operations.

use rspirv::dr::Instruction;
use rspirv::spirv::{MemorySemantics, Op};
use spg_abi::Scalar::{Bool, Half};

use super::memory::{Guard, LastWord, when};
use super::only_on_vulkan;
use super::pointers::{Memory, Place, Space};
use super::translator::{Item, Translator, Values, unknown, wrong_types};
use super::value::{Like, Value, suffix};
use super::writer::emit;
use crate::error::Result;
use crate::index::Operands;

impl<'a> Translator<'a> {
    pub(super) fn atomic(&mut self, it: &Instruction) -> Result<Values<'a>> {
        let pointer = match self.item(it.id(0)?)? {
            Item::Texel(image, handle, at) => return self.texel_atomic(it, image, handle, &at),
            _ => self.pointer(it.id(0)?)?,
        };
        let Place::Memory(memory @ Memory { space: Space::Buffer | Space::Coherent | Space::Shared, .. }) =
            &pointer.place
        else {
            return Err(only_on_vulkan("an atomic on what is neither a writable resource nor `groupshared`"));
        };
        let verb = match it.op() {
            Op::AtomicLoad => "read",
            Op::AtomicStore => "write",
            _ => "atomic update",
        };
        let (guard, last_word) = self.guard_memory(&pointer, &format!("{verb} of {} bytes", pointer.ty.size));
        let mut before = Vec::new();
        for (lane, (ty, offset)) in pointer.ty.scalars()?.into_iter().enumerate() {
            let memory = Memory { offset: memory.offset + offset, ..memory.clone() };
            before.push(self.update(it, lane, &memory, self.out.variable(ty), guard, last_word)?);
        }
        Ok(before)
    }

    /// Does one lane of an atomic operation, and leaves what was there in `before`.
    pub(super) fn update(
        &mut self,
        it: &Instruction,
        lane: usize,
        memory: &Memory<'a>,
        before: Value<'a>,
        guard: Guard<'a>,
        last_word: Option<LastWord<'a>>,
    ) -> Result<Value<'a>> {
        if before.ty.size() < 4 && before.ty != Half {
            return Err(only_on_vulkan(format_args!("an atomic on `{}`", before.ty.name())));
        }
        memory.slots.iter().for_each(|&slot| self.parameters.note_access(slot, before.ty.size()));
        let operand = |position| -> Result<Value<'a>> {
            Ok(self.operand(it, position)?.get(lane).ok_or_else(|| wrong_types(it))?.like(before))
        };
        let (space, scope) = if memory.space == Space::Shared { ("shared", "cta") } else { ("global", "gpu") };
        let orders = MemorySemantics::ACQUIRE | MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE;
        let orders = orders | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let is_ordered = self.constant(it, 2)? & u64::from(orders.bits()) != 0;
        let fence = || is_ordered.then(|| emit!(self.out, "fence.sc.{scope}"));
        let cell = Cell { before, guard, space, scope, address: memory.address(0) };
        let update = match it.op() {
            Op::AtomicLoad => Update::Load,
            Op::AtomicStore => Update::Store(operand(3)?),
            Op::AtomicExchange => Update::Exchange(operand(3)?),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Update::Swap(operand(5)?, operand(4)?),
            Op::AtomicIIncrement => Update::Number("add", 1.like(before).unsigned()),
            Op::AtomicIDecrement => Update::Number("add", (-1).like(before).unsigned()),
            Op::AtomicIAdd => Update::Number("add", operand(3)?.unsigned()),
            Op::AtomicISub => Update::Number("add", -operand(3)?.unsigned()),
            Op::AtomicUMin => Update::Number("min", operand(3)?.unsigned()),
            Op::AtomicUMax => Update::Number("max", operand(3)?.unsigned()),
            Op::AtomicSMin => Update::Number("min", operand(3)?.signed()),
            Op::AtomicSMax => Update::Number("max", operand(3)?.signed()),
            Op::AtomicFAddEXT => Update::Number("add", operand(3)?),
            Op::AtomicFMinEXT => Update::Number("min", operand(3)?),
            Op::AtomicFMaxEXT => Update::Number("max", operand(3)?),
            Op::AtomicAnd => Update::Bits("and", operand(3)?),
            Op::AtomicOr => Update::Bits("or", operand(3)?),
            Op::AtomicXor => Update::Bits("xor", operand(3)?),
            _ => return Err(unknown(it)),
        };
        before.set(0);
        fence();
        match last_word {
            None => cell.update(update),
            Some(last_word) => cell.update_word(update, last_word),
        }
        fence();
        Ok(before)
    }
}

/// What becomes of a scalar.
#[derive(Clone, Copy)]
enum Update<'a> {
    Load,
    Store(Value<'a>),
    Exchange(Value<'a>),
    /// If it is the first, it becomes the second.
    Swap(Value<'a>, Value<'a>),
    /// PTX's name for an operation, and its operand, which has the type that it works on.
    Number(&'static str, Value<'a>),
    Bits(&'static str, Value<'a>),
}

impl<'a> Update<'a> {
    fn of(self, old: Value<'a>) -> Value<'a> {
        match self {
            Self::Load => old,
            Self::Store(new) | Self::Exchange(new) => new,
            Self::Swap(expected, new) => old.unsigned().compare("eq", expected).select(new, old),
            Self::Number(operation, operand) => operand.apply(operation, &[old]),
            Self::Bits(operation, operand) => operand.bitwise(operation, old),
        }
    }
}

/// One scalar in memory, and the register that gets what it held.
struct Cell<'a> {
    before: Value<'a>,
    guard: Guard<'a>,
    space: &'static str,
    scope: &'static str,
    address: String,
}

impl<'a> Cell<'a> {
    fn update(&self, update: Update<'a>) {
        let Self { before, guard, space, scope, address } = self;
        let bits = before.width();
        match update {
            Update::Load => self.load(),
            Update::Store(new) => {
                emit!(before.out, "{}st.relaxed.{scope}.{space}.{bits} {address}, {new}", when(*guard))
            }
            Update::Exchange(new) if new.ty != Half => self.apply("exch", bits, &[new]),
            Update::Swap(expected, new) => self.apply("cas", bits, &[expected, new]),
            Update::Bits(operation, operand) => self.apply(operation, bits, &[operand]),
            Update::Number("add", operand) if operand.ty == Half => self.apply("add.noftz", "f16", &[operand]),
            Update::Number(operation, operand) if operation == "add" || !operand.is_float() => {
                self.apply(operation, suffix(operand.ty), &[operand]);
            }
            _ => self.repeat(|old| update.of(old)),
        }
    }

    fn update_word(&self, update: Update<'a>, LastWord { is_it, own_bits }: LastWord<'a>) {
        let out = self.before.out;
        let (last, done) = (out.label(), out.label());
        emit!(out, "@{is_it} bra {last}");
        self.update(update);
        emit!(out, "bra {done}");
        out.place(last);
        self.repeat(|old| own_bits & update.of((own_bits & old).like(old)) | !own_bits & old);
        self.before.set(own_bits & self.before);
        out.place(done);
    }

    fn load(&self) {
        let Self { before, guard, space, scope, address } = self;
        emit!(before.out, "{}ld.relaxed.{scope}.{space}.{} {before}, {address}", when(*guard), before.width());
    }

    fn apply(&self, operation: &str, ty: &str, operands: &[Value<'a>]) {
        let Self { before, guard, space, address, .. } = self;
        let operands: String = operands.iter().map(|operand| format!(", {operand}")).collect();
        emit!(before.out, "{}atom.{space}.{operation}.{ty} {before}, {address}{operands}", when(*guard));
    }

    /// An operation that the GPU lacks: tries it until no other thread has come between.
    fn repeat(&self, operation: impl Fn(Value<'a>) -> Value<'a>) {
        let (out, again) = (self.before.out, self.before.out.label());
        self.load();
        out.place(again);
        let expected = self.before.copy();
        self.apply("cas", expected.width(), &[expected, operation(expected)]);
        let has_changed = out.compute(Bool, &format!("setp.ne.{}", expected.width()), &[self.before, expected]);
        emit!(out, "@{has_changed} bra {again}");
    }
}
