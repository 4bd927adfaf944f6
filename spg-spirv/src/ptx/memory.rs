//! Loads and stores, and the checks that keep them within their arrays.

use spg_abi::Scalar::{self, Bool, Half, Int64, Uchar, Uint64};
use spg_abi::footprint::FAILED_CHECK;

use super::composites::regroup;
use super::parameters::DATA;
use super::pointers::{Check, Memory, Place, Pointer, Space};
use super::translator::{Translator, Values, assign};
use super::types::Shape;
use super::value::{Like, Value};
use super::writer::{braces, emit};
use super::{Overrun, only_on_vulkan};
use crate::error::{Result, malformed};

/// The condition of an access, if it has one.
pub(super) type Guard<'a> = Option<Value<'a>>;

/// The word within which a buffer ends. Vulkan binds whole words, so shaders use it. Here they get only their own bytes.
#[derive(Clone, Copy)]
pub(super) struct LastWord<'a> {
    /// Whether an access is to it.
    pub(super) is_it: Value<'a>,
    pub(super) own_bits: Value<'a>,
}

/// What goes before an instruction that has a guard.
pub(super) fn when(guard: Guard<'_>) -> String {
    guard.map_or_else(String::new, |holds| format!("@{holds} "))
}

pub(super) fn both<'a>(guard: Guard<'a>, holds: Value<'a>) -> Guard<'a> {
    Some(guard.map_or(holds, |earlier| earlier & holds))
}

impl Memory<'_> {
    /// The operand for the byte `offset` after it.
    pub(super) fn address(&self, offset: u64) -> String {
        let base = self.base.map_or_else(|| DATA.to_owned(), |base| base.to_string());
        format!("[{base}+{}]", self.offset + offset)
    }

    /// How many of these scalars one instruction can move.
    fn run(&self, scalars: &[(Scalar, u64)]) -> usize {
        let (first, start) = scalars[0];
        let fits = |&count: &usize| {
            let bytes = (count * first.size()) as u64;
            let follows = |(&(ty, offset), at): (&(Scalar, u64), u64)| {
                type_in_memory(ty) == type_in_memory(first) && offset == start + at * first.size() as u64
            };
            let is_aligned = bytes <= self.align && (self.offset + start).is_multiple_of(bytes);
            is_aligned && scalars.get(..count).is_some_and(|run| run.iter().zip(0..).all(follows))
        };
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }
}

impl<'a> Translator<'a> {
    pub(super) fn load(&mut self, pointer: &Pointer<'a>) -> Result<Values<'a>> {
        let scalars = pointer.ty.scalars()?;
        match &pointer.place {
            Place::Registers { variable, registers, first } => {
                if scalars.len() > 1 {
                    self.found.copied.insert(*variable);
                }
                let content = |at| self.contents.get(*variable, at).filter(|_| pointer.checks.is_empty());
                let registers = registers.iter().enumerate().skip(*first).take(scalars.len());
                Ok(registers.map(|(at, register)| content(at).unwrap_or_else(|| register.copy())).collect())
            }
            // No image or sampler has the highest number.
            Place::Fixed(values) => {
                let guard = self.guard(&pointer.checks, "read");
                Ok(values.iter().map(|&value| guard.map_or(value, |holds| holds.select(value, -1))).collect())
            }
            Place::Buffers(..) => Err(only_on_vulkan("a copy of an array of buffers")),
            Place::Memory(memory) => {
                let as_stored = |&(ty, _): &(Scalar, u64)| self.out.variable(if ty == Bool { Uchar } else { ty });
                let registers: Values = scalars.iter().map(as_stored).collect();
                self.access(pointer, memory, &scalars, &registers, false);
                Ok(registers.into_iter().zip(scalars).map(|(value, (ty, _))| value.convert(ty)).collect())
            }
        }
    }

    pub(super) fn store(&mut self, pointer: &Pointer<'a>, values: &[Value<'a>]) -> Result<()> {
        let scalars = pointer.ty.scalars()?;
        if scalars.len() != values.len() {
            return Err(malformed("a store has the wrong type"));
        }
        match &pointer.place {
            Place::Registers { variable, registers, first } => {
                let is_whole = values.len() == registers.len() && pointer.checks.is_empty();
                self.found.note_store(*variable, is_whole.then_some(values));
                let registers = registers.get(*first..).unwrap_or_default();
                let values: Values = values.iter().zip(registers).map(|(value, &to)| value.like(to)).collect();
                assign(registers, &values);
                match pointer.checks.is_empty() && !self.known.indexed.contains(variable) {
                    true => self.contents.set(*variable, *first, &values),
                    false => self.contents.forget(*variable),
                }
            }
            // It holds these constants already.
            Place::Memory(Memory { space: Space::Table, slots, .. }) if slots.is_empty() => {}
            Place::Memory(memory) if !matches!(memory.space, Space::Parameter | Space::Table) => {
                let stored: Values =
                    values.iter().map(|&it| if it.ty == Bool { it.convert(Uchar) } else { it }).collect();
                self.access(pointer, memory, &scalars, &stored, true);
            }
            _ => return Err(malformed("it writes to what is read-only")),
        }
        Ok(())
    }

    fn access(
        &mut self,
        pointer: &Pointer<'a>,
        memory: &Memory<'a>,
        scalars: &[(Scalar, u64)],
        values: &[Value<'a>],
        writes: bool,
    ) {
        let bytes: usize = scalars.iter().map(|(ty, _)| ty.size()).sum();
        let what = format!("{} of {bytes} byte{}", if writes { "write" } else { "read" }, plural(bytes));
        let (guard, last_word) = self.guard_memory(pointer, &what);
        if guard.is_some() && !writes {
            values.iter().for_each(|register| register.set(0));
        }
        match (last_word, writes) {
            (None, _) => self.transfer(memory, scalars, values, writes, guard),
            (Some(LastWord { is_it, own_bits }), false) => {
                self.transfer(memory, scalars, values, false, guard);
                values[0].set(is_it.select(own_bits & values[0], values[0]));
            }
            (Some(LastWord { is_it, own_bits }), true) => {
                self.transfer(memory, scalars, values, true, both(guard, !is_it));
                let bytes = regroup(values, Uchar).into_iter().zip(regroup(&[own_bits], Uchar));
                for (at, (byte, is_own)) in (0..3).zip(bytes) {
                    let guard = both(guard, is_it & is_own.convert(Bool));
                    self.transfer(memory, &[(Uchar, at)], &[byte.in_register()], true, guard);
                }
            }
        }
    }

    /// As [`guard`](Self::guard), but a word may be the one within which its buffer ends.
    pub(super) fn guard_memory(&self, pointer: &Pointer<'a>, what: &str) -> (Guard<'a>, Option<LastWord<'a>>) {
        let is_word = matches!(pointer.ty.shape, Shape::Scalar(ty) if ty.size() == 4);
        let mut checks = pointer.checks.clone();
        let Some(Check { index, length, odd_bytes: Some(odd_bytes), .. }) = checks.last_mut().filter(|_| is_word)
        else {
            return (self.guard(&checks, what), None);
        };
        let last_word =
            LastWord { is_it: index.compare("eq", *length), own_bits: (self.out.uint(1) << (*odd_bytes * 8)) - 1 };
        *length = *length + odd_bytes.min(1);
        (self.guard(&checks, what), Some(last_word))
    }

    /// Moves scalars between registers and memory, several at a time where their places allow it.
    pub(super) fn transfer(
        &mut self,
        memory: &Memory<'a>,
        scalars: &[(Scalar, u64)],
        values: &[Value<'a>],
        writes: bool,
        guard: Guard<'a>,
    ) {
        let space = match memory.space {
            Space::Parameter => "param",
            Space::Table => "global.nc",
            Space::Buffer => "global",
            Space::Coherent => "volatile.global",
            Space::Shared => "shared",
            Space::Local => "local",
        };
        let (when, mut done) = (when(guard), 0);
        while let Some(&(ty, offset)) = scalars.get(done) {
            let count = memory.run(&scalars[done..]);
            let (vector, data) = match &values[done..done + count] {
                [only] => (String::new(), only.to_string()),
                several => {
                    (format!(".v{count}"), braces(&several.iter().map(|it| it.in_register()).collect::<Values>()))
                }
            };
            let (form, address) = (format!("{space}{vector}.{}", type_in_memory(ty)), memory.address(offset));
            match writes {
                true => emit!(self.out, "{when}st.{form} {address}, {data}"),
                false => emit!(self.out, "{when}ld.{form} {data}, {address}"),
            }
            memory.slots.iter().for_each(|&slot| self.parameters.note_access(slot, count * ty.size()));
            done += count;
        }
    }

    /// The condition on which an access may be made. Where an overrun ends the launch, it has none.
    pub(super) fn guard(&self, checks: &[Check<'a>], what: &str) -> Guard<'a> {
        let mut guard = None;
        for check in checks.iter().filter(|check| !check.always_holds()) {
            let is_within = check.index.unsigned().compare("lt", check.length);
            if self.variant.overrun != Overrun::Skipped {
                self.report(check, is_within, what);
            }
            if self.variant.overrun != Overrun::Reported {
                guard = both(guard, is_within);
            }
        }
        guard
    }

    fn report(&self, check: &Check<'a>, is_within: Value<'a>, what: &str) {
        let (out, fine) = (self.out, self.out.label());
        let text = |text: &str| out.named(Uint64, &out.table(format!("{text}\0").into_bytes()));
        // Without a branch, the GPU can still start several loads at once.
        let goes_on = self.variant.overrun == Overrun::SkippedAndReported;
        if !goes_on {
            emit!(out, "@{is_within} bra {fine}");
        }
        // An array of resources has no bytes, so its index is told.
        let unit = check.stride.max(1) as i64;
        let offset = check.index.convert(Int64) * unit;
        let size = check.bytes.map_or_else(|| check.length.convert(Uint64) * unit, |bytes| bytes.convert(Uint64));
        let words = match check.stride {
            0 => format!("{what} at index {{}} of {}, which has {{}} elements", check.array),
            _ => format!("{what} at offset {{}} of {}, which has {{}} bytes", check.array),
        };
        out.declare(&format!(".extern .func {FAILED_CHECK}(.param .b64 text, .param .b64 offset, .param .b64 size)"));
        let when = when(goes_on.then(|| !is_within));
        emit!(out, "{when}call {FAILED_CHECK}, ({}, {}, {})", text(&words), offset.copy(), size.copy());
        out.place(fine);
    }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

fn type_in_memory(ty: Scalar) -> &'static str {
    match ty.size() {
        _ if ty == Half => "b16",
        1 => "u8",
        2 => "u16",
        4 => "b32",
        _ => "b64",
    }
}
