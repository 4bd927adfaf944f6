//! One pass over a shader: what each id stands for, and who translates each instruction.

use std::collections::HashMap;
use std::rc::Rc;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, Word};
use spg_abi::{Location, Scalar};

use super::contents::Contents;
use super::parameters::Parameters;
use super::pointers::Pointer;
use super::types::{Packing, Type, Types};
use super::value::Value;
use super::variables::Findings;
use super::waves::is_wave_operation;
use super::writer::Writer;
use super::{Kernel, Shader, Variant, only_on_vulkan, over_limit};
use crate::error::{Error, Result, malformed};
use crate::handles::Handles;
use crate::index::{Index, Operands};
use crate::parse::PRINT;

/// Inlining can make a small shader endless, so these bound the work.
const MAX_INSTRUCTIONS: u64 = 2_000_000;
const MAX_PTX_BYTES: u64 = 64 << 20;

/// The scalars of a value, in order.
pub(super) type Values<'a> = Vec<Value<'a>>;

#[derive(Clone)]
pub(super) enum Item<'a> {
    Values(Rc<[Value<'a>]>),
    Pointer(Pointer<'a>),
    /// The handle of an image, and coordinates in it.
    Texel(Word, Value<'a>, Values<'a>),
}

pub(super) struct Translator<'a> {
    pub(super) out: &'a Writer,
    pub(super) shader: &'a Shader,
    pub(super) index: &'a Index<'a>,
    pub(super) variant: Variant<'a>,
    pub(super) handles: Handles<'a>,
    pub(super) types: Types<'a>,
    pub(super) parameters: Parameters<'a>,
    /// What the pass before found, and what this one has so far.
    pub(super) known: &'a Findings,
    pub(super) found: Findings,
    pub(super) contents: Contents<'a>,
    /// The lanes of the wave that are here together. It holds only where a wave operation needs it.
    pub(super) active: Value<'a>,
    pub(super) shared_bytes: u64,
    /// The calls that are being inlined.
    pub(super) depth: u64,
    /// Nothing recurses, so a function's ids can take new meanings at each call.
    pub(super) items: HashMap<Word, Item<'a>>,
    pub(super) instructions: u64,
}

impl<'a> Translator<'a> {
    pub(super) fn new(
        shader: &'a Shader,
        index: &'a Index<'a>,
        variant: Variant<'a>,
        known: &'a Findings,
        out: &'a Writer,
    ) -> Self {
        Self {
            out,
            shader,
            index,
            variant,
            handles: Handles::new(index, &shader.layout),
            types: Types::new(index),
            parameters: Parameters::new(out, shader),
            known,
            found: Findings::default(),
            contents: Contents::default(),
            active: out.uint(u32::MAX),
            shared_bytes: 0,
            depth: 0,
            items: HashMap::new(),
            instructions: 0,
        }
    }

    pub(super) fn run(mut self) -> Result<(Kernel, Findings)> {
        self.out.set_location(self.shader.interface.location.clone());
        self.entry_point().map_err(|error| match error {
            Error::Unsupported(cause, help) => Error::UnsupportedAt(self.out.location(), cause, help),
            other => other,
        })?;
        Ok((self.parameters.finish()?, self.found))
    }

    fn entry_point(&mut self) -> Result<()> {
        for global in self.index.module.types_global_values.iter().filter(|it| it.result_type.is_some()) {
            // What has no translation is refused where it is used, which has a line.
            match self.instruction(global) {
                Err(Error::Unsupported(..)) => {}
                outcome => outcome?,
            }
        }
        self.start_wave();
        self.inline(self.shader.main, Vec::new())?;
        self.out.line("ret");
        Ok(())
    }

    /// Translates anything but a phi, a merge or the end of a block.
    pub(super) fn instruction(&mut self, it: &Instruction) -> Result<()> {
        self.count_instruction()?;
        let values = match it.op() {
            Op::Line => return self.line(it),
            Op::Variable => return self.variable(it),
            Op::AccessChain | Op::InBoundsAccessChain => return self.access_chain(it),
            Op::ImageTexelPointer => return self.texel_pointer(it),
            Op::CopyObject | Op::ExpectKHR => return self.item(it.id(0)?).map(|item| self.define_item(it, item)),
            Op::Store => return self.store(&self.pointer(it.id(0)?)?, &self.operand(it, 1)?),
            Op::CopyMemory => {
                let values = self.load(&self.pointer(it.id(1)?)?)?;
                return self.store(&self.pointer(it.id(0)?)?, &values);
            }
            Op::ControlBarrier | Op::MemoryBarrier => return self.barrier(it),
            Op::AssumeTrueKHR => return Ok(()),
            PRINT => return self.print(it),
            Op::Load => self.load(&self.pointer(it.id(0)?)?)?,
            Op::ArrayLength => vec![self.array_length(it)?],
            Op::FunctionCall => {
                let arguments = it.ids().skip(1).map(|id| self.item(id)).collect::<Result<_>>()?;
                self.inline(it.id(0)?, arguments)?
            }
            Op::ExtInst => self.maths(it)?,
            _ if it.is_atomic() => self.atomic(it)?,
            _ if is_wave_operation(it) => self.wave_operation(it)?,
            _ if it.op() == Op::SampledImage || it.class.opname.starts_with("Image") => self.image_operation(it)?,
            _ => match self.composite(it)? {
                Some(values) => values,
                None => self.arithmetic(it)?,
            },
        };
        self.define(it, values)
    }

    pub(super) fn count_instruction(&mut self) -> Result<()> {
        self.instructions += 1;
        match (self.instructions, self.out.bytes_written() as u64) {
            (count, _) if count > MAX_INSTRUCTIONS => Err(over_limit(count, "inlined instructions", MAX_INSTRUCTIONS)),
            (_, bytes) if bytes > MAX_PTX_BYTES => Err(over_limit(bytes, "bytes of inlined code", MAX_PTX_BYTES)),
            _ => Ok(()),
        }
    }

    /// A line of no file is one of the compiler's own library, and counts as that of its caller.
    fn line(&mut self, it: &Instruction) -> Result<()> {
        if let [Operand::LiteralString(file), _] = &it.operands[..]
            && !file.is_empty()
        {
            self.out.set_location(Location { file: file.clone(), line: it.literal(1)? });
        }
        Ok(())
    }

    /// Gives an instruction its result, so that every value is as its type says.
    pub(super) fn define(&mut self, it: &Instruction, values: Values<'a>) -> Result<()> {
        let Some(ty) = it.result_type else { return Ok(()) };
        let scalars = self.scalars(ty)?;
        if values.len() != scalars.len() || values.iter().zip(&scalars).any(|(it, ty)| it.ty.size() != ty.size()) {
            return Err(wrong_types(it));
        }
        let values = values.into_iter().zip(scalars).map(|(value, ty)| value.cast(ty));
        self.define_item(it, Item::Values(values.collect()));
        Ok(())
    }

    pub(super) fn define_item(&mut self, it: &Instruction, item: Item<'a>) {
        self.items.extend(it.result_id.map(|id| (id, item)));
    }

    pub(super) fn item(&self, id: Word) -> Result<Item<'a>> {
        self.items.get(&id).cloned().ok_or_else(|| {
            let ty = self.index.type_of(id).and_then(|ty| self.index.definition(ty));
            ty.map_or_else(|error| error, |ty| only_on_vulkan(format_args!("this value of Op{}", ty.class.opname)))
        })
    }

    pub(super) fn pointer(&self, id: Word) -> Result<Pointer<'a>> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(pointer),
            _ => Err(malformed(format!("%{id} is not a pointer to memory"))),
        }
    }

    pub(super) fn values(&self, id: Word) -> Result<Rc<[Value<'a>]>> {
        match self.item(id)? {
            Item::Values(values) => Ok(values),
            _ => Err(only_on_vulkan("a pointer that is stored, or chosen as it runs")),
        }
    }

    pub(super) fn operand(&self, it: &Instruction, position: usize) -> Result<Values<'a>> {
        Ok(self.values(it.id(position)?)?.to_vec())
    }

    /// An operand that must have exactly `N` scalars.
    pub(super) fn lanes<const N: usize>(&self, it: &Instruction, position: usize) -> Result<[Value<'a>; N]> {
        self.operand(it, position)?.try_into().map_err(|_| wrong_types(it))
    }

    pub(super) fn scalar(&self, it: &Instruction, position: usize) -> Result<Value<'a>> {
        self.lanes(it, position).map(|[only]| only)
    }

    /// An operand that must be a constant.
    pub(super) fn constant(&self, it: &Instruction, position: usize) -> Result<u64> {
        self.scalar(it, position)?.bits().ok_or_else(|| wrong_types(it))
    }

    pub(super) fn type_of(&mut self, value: Word) -> Result<Rc<Type>> {
        self.types.get(self.index.type_of(value)?, Packing::Tight)
    }

    pub(super) fn scalars(&mut self, ty: Word) -> Result<Vec<Scalar>> {
        Ok(self.types.get(ty, Packing::Tight)?.scalars()?.into_iter().map(|(scalar, _)| scalar).collect())
    }

    /// The types of the scalars of an instruction's result.
    pub(super) fn result(&mut self, it: &Instruction) -> Result<Vec<Scalar>> {
        it.result_type.map_or(Ok(Vec::new()), |ty| self.scalars(ty))
    }

    /// New registers for an instruction's result.
    pub(super) fn registers(&mut self, it: &Instruction) -> Result<Values<'a>> {
        Ok(self.result(it)?.into_iter().map(|ty| self.out.variable(ty)).collect())
    }
}

pub(super) fn wrong_types(it: &Instruction) -> Error {
    malformed(format!("Op{} has the wrong types", it.class.opname))
}

/// The refusal of an instruction that has no translation.
pub(super) fn unknown(it: &Instruction) -> Error {
    only_on_vulkan(format_args!("Op{}", it.class.opname))
}

/// Sets each register to its value.
pub(super) fn assign<'a>(registers: &[Value<'a>], values: &[Value<'a>]) {
    registers.iter().zip(values).for_each(|(register, &value)| register.set(value));
}
