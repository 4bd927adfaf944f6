//! Pointers, which are followed as the code is written. Each remembers the indices that its access must check.

use std::rc::Rc;

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Word};
use spg_abi::Class;
use spg_abi::Scalar::{Int, Uint, Uint64};

use super::composites::pick;
use super::parameters::{DATA, Parameter};
use super::translator::{Item, Translator, Values, wrong_types};
use super::types::{Packing, Shape, Type};
use super::value::Value;
use super::{Bound, only_on_vulkan};
use crate::error::{Error, Result, malformed};
use crate::index::Operands;

/// Larger offsets are added in code.
const MAX_OFFSET: u64 = 1 << 30;

#[derive(Clone)]
pub(super) struct Pointer<'a> {
    pub(super) ty: Rc<Type>,
    pub(super) place: Place<'a>,
    pub(super) checks: Vec<Check<'a>>,
    /// What the shader calls it.
    name: String,
}

#[derive(Clone)]
pub(super) enum Place<'a> {
    /// The registers of a variable, from `first` on.
    Registers {
        variable: Word,
        registers: Rc<[Value<'a>]>,
        first: usize,
    },
    /// Values that never change: built-in inputs, and the numbers of images and samplers.
    Fixed(Rc<[Value<'a>]>),
    /// A variable that is an array of buffers, and the numbers of those that the pointer covers.
    Buffers(Word, Rc<[Value<'a>]>),
    Memory(Memory<'a>),
}

#[derive(Clone)]
pub(super) struct Memory<'a> {
    pub(super) space: Space,
    /// `None` is the start of the launch's data.
    pub(super) base: Option<Value<'a>>,
    pub(super) offset: u64,
    /// What `base` is known to be a multiple of.
    pub(super) align: u64,
    /// The slots of the buffers that it may be in, and which of them it is.
    pub(super) slots: Vec<usize>,
    pub(super) chosen: Option<Value<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Parameter,
    /// Global memory that nothing writes during the launch.
    Table,
    Buffer,
    /// A buffer in which other groups must see each write.
    Coherent,
    Shared,
    Local,
}

/// An index that must be less than a length.
#[derive(Clone)]
pub(super) struct Check<'a> {
    pub(super) index: Value<'a>,
    pub(super) length: Value<'a>,
    pub(super) stride: u64,
    /// The array, as a message names it.
    pub(super) array: String,
    /// For that message, the size of an array whose buffer may end within an element.
    pub(super) bytes: Option<Value<'a>>,
    /// The bytes of a last word that the length leaves out, since the buffer ends within it.
    pub(super) odd_bytes: Option<Value<'a>>,
}

impl Check<'_> {
    pub(super) fn always_holds(&self) -> bool {
        self.index.ceiling().zip(self.length.bits()).is_some_and(|(ceiling, length)| ceiling < length)
    }
}

impl<'a> Pointer<'a> {
    pub(super) fn new(ty: Rc<Type>, place: Place<'a>, name: &str) -> Self {
        Self { ty, place, checks: Vec::new(), name: name.to_owned() }
    }

    fn describe(&self) -> String {
        match &self.place {
            _ if self.name.is_empty() => "an array".to_owned(),
            Place::Memory(Memory { space: Space::Shared, .. }) => format!("shared `{}`", self.name),
            _ => format!("`{}`", self.name),
        }
    }
}

impl<'a> Memory<'a> {
    pub(super) fn new(space: Space, base: Option<Value<'a>>) -> Self {
        Self { space, base, offset: 0, align: 16, slots: Vec::new(), chosen: None }
    }

    /// Moves on by `index` elements.
    pub(super) fn advance(&mut self, index: Value<'a>, stride: u64) {
        let known = index.bits().map(|index| index.saturating_mul(stride).saturating_add(self.offset));
        if let Some(offset @ ..MAX_OFFSET) = known {
            self.offset = offset;
            return;
        }
        let (out, index) = (index.out, index.unsigned());
        let base = self.base.unwrap_or_else(|| out.named(Uint64, DATA));
        self.base = Some(match base.ty {
            Uint => index.mul_add(stride as i64, base),
            _ => base + out.compute(Uint64, "mul.wide.u32", &[index, out.uint(stride as u32)]),
        });
        self.align = 1 << (self.align | stride).trailing_zeros();
    }
}

impl<'a> Translator<'a> {
    pub(super) fn access_chain(&mut self, it: &Instruction) -> Result<()> {
        let mut pointer = self.pointer(it.id(0)?)?;
        for position in 1..it.operands.len() {
            pointer = self.step(pointer, as_index(self.scalar(it, position)?))?;
        }
        self.define_item(it, Item::Pointer(pointer));
        Ok(())
    }

    fn step(&mut self, mut pointer: Pointer<'a>, index: Value<'a>) -> Result<Pointer<'a>> {
        let whole = pointer.ty.clone();
        let known = index.bits().and_then(|at| Some((at as usize, whole.part(at as u32).ok()?)));
        let (part, before) = match (&whole.shape, &known) {
            (_, Some((_, (part, before)))) => (part.clone(), Some(*before)),
            (&Shape::Array { ref element, length, stride }, None) => {
                pointer.checks.push(self.check(&pointer, index, length, stride)?);
                (element.clone(), None)
            }
            _ => return Err(malformed("an index leads outside its type")),
        };
        let member = match (&whole.shape, known) {
            (Shape::Struct(members), Some((at, _))) => Some(&members[at]),
            _ => None,
        };
        // slangc wraps arrays in structs, and those of buffers too.
        if let Some(member) = member.filter(|it| whole.count != it.ty.count && !it.name.is_empty()) {
            pointer.name += if pointer.name.is_empty() { "" } else { "." };
            pointer.name += &member.name;
        }
        match (&mut pointer.place, member, &whole.shape) {
            (Place::Registers { variable, first, .. }, ..) => match before {
                Some(before) => *first += before,
                None => _ = self.found.indexed.insert(*variable),
            },
            (Place::Fixed(values) | Place::Buffers(_, values), ..) => {
                let count = part.count as usize;
                *values = match before {
                    Some(before) => values.iter().skip(before).take(count).copied().collect(),
                    None => pick(index, values, count).into(),
                };
            }
            (Place::Memory(memory), Some(member), _) => memory.advance(self.out.uint(1), member.offset),
            (Place::Memory(memory), None, Shape::Array { stride, .. }) => memory.advance(index, *stride),
            (Place::Memory(_), ..) => {}
        }
        pointer.ty = part;
        self.reach_buffer(pointer)
    }

    /// Turns a pointer that has come to one buffer of an array into a pointer to its memory.
    pub(super) fn reach_buffer(&mut self, pointer: Pointer<'a>) -> Result<Pointer<'a>> {
        let (Place::Buffers(id, numbers), Shape::Scalar(_)) = (&pointer.place, &pointer.ty.shape) else {
            return Ok(pointer);
        };
        let (placed, number) = (&self.shader.layout.placed[id], numbers[0]);
        let bindings = number.bits().map_or(placed.bindings.clone(), |known| known as usize..known as usize + 1);
        let slots = bindings.clone().map(|binding| self.slot(binding)).collect::<Result<Vec<_>>>()?;
        let block = placed.variable.ty;
        let members = (0..self.index.definition(block)?.operands.len() as u32).map(|member| (block, Some(member)));
        let is_marked = |it| self.index.has(it, Decoration::Coherent) || self.index.has(it, Decoration::Volatile);
        let space = match slots.iter().any(|&slot| self.parameters.writes(slot)) {
            true if members.chain([(*id, None)]).any(is_marked) => Space::Coherent,
            true => Space::Buffer,
            false => Space::Table,
        };
        let name = if let [only] = slots[..] { self.shader.slots[only].path.clone() } else { pointer.name };
        let mut memory = Memory { slots, chosen: Some(number - bindings.start as i64), ..Memory::new(space, None) };
        memory.base = Some(self.of_buffer(&memory, |this, slot, _| this.parameters.buffer(slot))?);
        let ty = self.types.get(block, Packing::Decorated(None))?;
        Ok(Pointer { ty, place: Place::Memory(memory), name, checks: pointer.checks })
    }

    /// Something that each buffer has, given its slot and odd bytes, for the one that `memory` is in.
    fn of_buffer(&mut self, memory: &Memory<'a>, get: impl Fn(&mut Self, usize, u8) -> Value<'a>) -> Result<Value<'a>> {
        let chosen = memory.chosen.ok_or_else(|| only_on_vulkan("an array of no fixed length outside a buffer"))?;
        let each = memory.slots.iter().map(|&slot| match self.variant.bound[slot] {
            Bound::Buffer { odd_bytes } => Ok(get(self, slot, odd_bytes)),
            _ => {
                let cause = format!("`{}` needs a storage buffer", self.shader.slots[slot].path);
                Err(Error::Unsupported(cause, "bind one"))
            }
        });
        Ok(pick(chosen, &each.collect::<Result<Values>>()?, 1)[0])
    }

    /// The length of the array that runs from `memory` to the end of its buffer.
    fn length(&mut self, memory: &Memory<'a>, stride: u64) -> Result<Value<'a>> {
        let (start, stride) = (memory.offset as usize, stride.max(1) as usize);
        self.of_buffer(memory, |this, slot, _| this.parameters.get(Parameter::Length { slot, start, stride }))
    }

    fn check(&mut self, array: &Pointer<'a>, index: Value<'a>, length: Option<u32>, stride: u64) -> Result<Check<'a>> {
        let (length, bytes, odd_bytes) = match (length, &array.place) {
            (Some(length), _) => (self.out.uint(length), None, None),
            (None, Place::Memory(memory)) => {
                let is_odd = |&slot: &usize| self.variant.bound[slot] != Bound::Buffer { odd_bytes: 0 };
                let ends_in_word = stride == 4 && memory.slots.iter().any(is_odd);
                let odd_bytes = ends_in_word.then(|| self.of_buffer(memory, |this, _, odd| this.out.uint(odd.into())));
                let bytes = self.length(memory, 1)?;
                (self.length(memory, stride)?, Some(bytes), odd_bytes.transpose()?)
            }
            (None, _) => return Err(malformed("an array has no length")),
        };
        Ok(Check { index, length, stride, array: array.describe(), bytes, odd_bytes })
    }

    pub(super) fn array_length(&mut self, it: &Instruction) -> Result<Value<'a>> {
        let array = self.step(self.pointer(it.id(0)?)?, self.out.uint(it.literal(1)?))?;
        match (&array.place, &array.ty.shape) {
            (Place::Memory(memory), Shape::Array { stride, .. }) => self.length(memory, *stride),
            _ => Err(wrong_types(it)),
        }
    }
}

/// An index of any type in 32 bits. One that does not fit is past the end of everything.
pub(super) fn as_index(index: Value<'_>) -> Value<'_> {
    match (index.bits(), index.ty.size(), index.ty.class()) {
        (Some(known), 8, _) => index.out.uint(known.try_into().unwrap_or(u32::MAX)),
        (None, 8, _) => index.unsigned().min(i64::from(u32::MAX)).convert(Uint),
        (.., Class::Signed) => index.convert(Int),
        _ => index.convert(Uint),
    }
}
