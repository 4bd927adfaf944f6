//! Instructions that reach memory, a texture or a surface.

use spg_abi::footprint::{Effect, FAILED_CHECK, Input, Integer, Memory, Place, Precision, Site, Target, Term, TermId};

use super::operands::integer_type;
use super::terms::ZERO;
use super::walk::Walk;
use crate::analysis::program::Call;
use crate::analysis::{Contents, surface_contents};
use crate::{Base, Instruction, Operand, Space, Symbol, Type};

/// Functions of the driver that touch nothing of the kernel's but what they print.
const HARMLESS_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// How the names of the maths library's own functions start. They write only to their callers' registers and locals.
pub(super) const MATHS_LIBRARY: &str = "__internal_";

/// An access whose target shows only once the loops around it are solved.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) site: Site,
    pub(super) effect: Effect,
    pub(super) bytes: u32,
    pub(super) condition: TermId,
    /// An address or a handle.
    pub(super) pointer: TermId,
    pub(super) pointer_bits: u32,
    /// In an image. Without it, the place is the address's offset.
    pub(super) place: Option<Place>,
}

impl Found {
    pub(super) fn terms_mut(&mut self) -> impl Iterator<Item = &mut TermId> {
        [&mut self.condition, &mut self.pointer].into_iter().chain(self.place.iter_mut().flat_map(Place::terms_mut))
    }
}

impl Walk<'_> {
    /// Notes what the instruction touches, and gives what it loads as far as that is known.
    pub(super) fn access(&mut self, instruction: &Instruction, guard: TermId) -> Vec<TermId> {
        let ty = instruction.types().last().unwrap_or(Type::B8);
        let lanes = instruction.lanes();
        let (bytes, reached) = (lanes * ty.size(), self.terms.both(self.frame.reached, guard));
        let is_plain = !["async", "bulk"].iter().any(|kind| instruction.has(kind));
        match (instruction.opcode(), &instruction.operands[..]) {
            ("ld" | "ldu", [_, Operand::Address(base, offset), ..]) => {
                let lane = |lane: u32| self.parameter(base, offset.wrapping_add((lane * ty.size()).into()), ty);
                if let Some(values) = (0..lanes).map(lane).collect() {
                    return values;
                }
                self.touch(instruction, 1, Effect::Read, bytes, reached);
                return (0..lanes).map(|_| self.unknown(ty)).collect();
            }
            ("st", [Operand::Address(Base::Symbol(symbol), offset), values, ..]) if is_passed(instruction) => {
                self.pass(symbol, *offset, values.elements(), ty, instruction.guard.is_some());
            }
            ("st", _) if is_plain => self.touch(instruction, 0, Effect::Write, bytes, reached),
            ("red", _) if is_plain => self.touch(instruction, 0, Effect::Atomic, bytes, reached),
            ("atom", _) => self.touch(instruction, 1, Effect::Atomic, bytes, reached),
            ("cp", [_, _, Operand::Constant(size), rest @ ..]) if !instruction.has("bulk") => {
                let bytes = size.bits(Type::U32) as u32;
                // A fourth operand may make it read less, or nothing.
                let is_whole = rest.first().is_none_or(|read| *read == Operand::Constant(*size));
                let reads = if is_whole { reached } else { self.terms.unknown_condition() };
                let reads = self.terms.both(reached, reads);
                self.touch(instruction, 1, Effect::Read, bytes, reads);
                self.touch(instruction, 0, Effect::Write, bytes, reached);
            }
            ("tex" | "tld4", [_, Operand::Image(image), ..]) => {
                let at = self.coordinates(instruction, image, ty == Type::F32);
                self.touch_image(image, Effect::Read, 0, reached, Place::Texture(at));
            }
            ("suld", [values, Operand::Image(image)]) | ("sust" | "sured", [Operand::Image(image), values])
                if instruction.has("b") =>
            {
                let effect = match instruction.opcode() {
                    "suld" => Effect::Read,
                    "sust" => Effect::Write,
                    _ => Effect::Atomic,
                };
                let at = self.coordinates(instruction, image, false);
                let traps = !instruction.has("clamp") && !instruction.has("zero");
                // Zero has the same bits in every format.
                let stores_floats = surface_contents(self.module, self.frame.function, instruction) == Contents::Floats
                    && values.elements().iter().any(|value| self.bits(value, 32) != ZERO);
                self.touch_image(image, effect, bytes, reached, Place::Surface { at, traps, stores_floats });
            }
            ("txq" | "suq" | "prefetch" | "prefetchu", _) => {}
            _ => self.touch_anything(reached),
        }
        Vec::new()
    }

    /// A call through a pointer, or of a function that the module does not hold.
    pub(super) fn call_outside(&mut self, call: &Call, reached: TermId) {
        match (call.name, call.arguments) {
            (Some(name), _) if HARMLESS_CALLS.contains(&name) || name.starts_with(MATHS_LIBRARY) => {}
            (Some(FAILED_CHECK), [text, offset, size]) => {
                let text = self.bits(text, 64);
                let target = Target::FailedCheck(self.text_at(text).unwrap_or_default());
                let pointer = self.address(target);
                let [offset, size] = [offset, size].map(|number| self.number(number, Integer::Signed(64)));
                let place = Some(Place::Texture([offset, size, ZERO]));
                self.found.push(Found { effect: Effect::Read, pointer, place, ..self.anything(reached) });
            }
            _ => self.touch_anything(reached),
        }
    }

    /// What a load gives if it is from a parameter, at a fixed place.
    fn parameter(&mut self, base: &Base, offset: i64, ty: Type) -> Option<TermId> {
        let function = self.frame.function;
        let is_argument = |index: usize| function.locals[index].space == Space::Param;
        match base {
            Base::Symbol(Symbol::Param(index)) if !function.is_entry => {
                let received = self.frame.received.get(&(*index, offset)).filter(|&&(_, bytes)| bytes == ty.size());
                return Some(match received {
                    Some(&(value, 8)) => value,
                    Some(&(value, _)) if ty.is_float() => value,
                    Some(&(value, _)) => {
                        let value = self.terms.integer(value);
                        self.terms.wrap(value, integer_type(ty))
                    }
                    None => self.unknown(ty),
                });
            }
            Base::Symbol(Symbol::Local(index)) if is_argument(*index) => return Some(self.unknown(ty)),
            _ => {}
        }
        let pointer = self.pointer(base, offset);
        let (address, offset) = self.terms.split_address(pointer)?;
        let Some(Target::Variable { symbol, memory: Memory::Parameter, bytes }) = self.target_at(address) else {
            return None;
        };
        let within = u64::try_from(self.terms.value(offset)?).ok().filter(|at| at + u64::from(ty.size()) <= *bytes)?;
        let index = self.kernel.params.iter().position(|param| *param.name == **symbol)?;
        let (start, size) = ((self.kernel.param_offsets()[index] + within) as usize, ty.size() as usize);
        Some(match self.slots.iter().position(|slot| slot.offset < start + size && start < slot.offset + 8) {
            Some(slot) if (self.slots[slot].offset, 8) == (start, size) => self.address(Target::Slot(slot)),
            None if size <= 8 => self.terms.input(Input::Parameter(start, integer_type(ty))),
            _ => self.unknown(ty),
        })
    }

    /// A store of arguments for a call, or of results.
    fn pass(&mut self, symbol: &Symbol, offset: i64, values: &[Operand], ty: Type, is_guarded: bool) {
        let &Symbol::Local(variable) = symbol else { return self.frame.received.clear() };
        for (lane, value) in (0..).zip(values) {
            let start = offset.wrapping_add(lane * i64::from(ty.size()));
            let overlaps = |at: i64, bytes: u32| at.abs_diff(start) < if at < start { bytes } else { ty.size() }.into();
            self.frame.passed.retain(|&(other, at), &mut (_, bytes)| other != variable || !overlaps(at, bytes));
            let value = if is_guarded { self.unknown(ty) } else { self.read(value, ty) };
            self.frame.passed.insert((variable, start), (value, ty.size()));
        }
    }

    fn pointer(&mut self, base: &Base, offset: i64) -> TermId {
        let base = match base {
            Base::Register(register) => Some(self.register(*register)),
            Base::Symbol(symbol) => self.address_of(symbol),
            Base::Absolute => None,
        };
        let base = base.map_or(ZERO, |base| self.terms.integer(base));
        self.terms.sum(offset, &[(1, base)])
    }

    /// An access through the operand at `index`.
    fn touch(&mut self, instruction: &Instruction, index: usize, effect: Effect, bytes: u32, condition: TermId) {
        let Some(Operand::Address(base, offset)) = instruction.operands.get(index) else {
            return self.touch_anything(condition);
        };
        let pointer_bits = match base {
            Base::Register(register) => self.frame.function.registers[register.index()].ty.size().clamp(4, 8) * 8,
            _ => 64,
        };
        let pointer = self.pointer(base, *offset);
        self.found.push(Found { effect, bytes, pointer, pointer_bits, ..self.anything(condition) });
    }

    fn touch_image(&mut self, image: &[Operand], effect: Effect, bytes: u32, condition: TermId, place: Place) {
        let pointer = image.first().map_or(ZERO, |handle| self.bits(handle, 64));
        self.found.push(Found { effect, bytes, pointer, place: Some(place), ..self.anything(condition) });
    }

    fn touch_anything(&mut self, condition: TermId) {
        self.found.push(self.anything(condition));
    }

    /// An access of the present instruction, of which nothing else is known.
    fn anything(&self, condition: TermId) -> Found {
        let site = self.frame.site;
        Found { site, effect: Effect::Atomic, bytes: 0, condition, pointer: ZERO, pointer_bits: 64, place: None }
    }

    fn coordinates(&mut self, instruction: &Instruction, image: &[Operand], are_floats: bool) -> [TermId; 3] {
        let given = image.last().map_or(&[][..], Operand::elements);
        let is_layered = instruction.has("a1d") || instruction.has("a2d");
        let (layer, sides) = given.split_at(usize::from(is_layered).min(given.len()));
        let rank =
            if instruction.has("3d") { 3 } else { 1 + usize::from(instruction.has("2d") || instruction.has("a2d")) };
        let mut at = [ZERO; 3];
        for (axis, coordinate) in sides.iter().take(rank).chain(layer).enumerate().take(3) {
            at[axis] = match are_floats && axis < rank {
                true => self.float(coordinate, Precision::Single),
                false => self.number(coordinate, Integer::Signed(32)),
            };
        }
        at
    }

    pub(super) fn target_at(&self, address: TermId) -> Option<&Target> {
        let Term::Input(Input::Address(index, _)) = *self.terms.get(address) else { return None };
        Some(&self.targets[index])
    }

    /// The string that a variable starts with.
    fn text_at(&self, address: TermId) -> Option<String> {
        let Target::Variable { symbol, .. } = self.target_at(address)? else { return None };
        self.module.variable(symbol)?.text()
    }
}

fn is_passed(instruction: &Instruction) -> bool {
    instruction.modifiers().any(|modifier| Space::from_name(modifier) == Some(Space::Param))
}
