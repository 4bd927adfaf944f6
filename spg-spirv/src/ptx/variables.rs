//! Where each variable is kept.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use rspirv::dr::Instruction;
use rspirv::spirv::{BuiltIn, Decoration, StorageClass, Word};
use spg_abi::Scalar::{Uint, Uint64};

use super::parameters::Parameter;
use super::pointers::{Memory, Place, Pointer, Space};
use super::translator::{Item, Translator, Values, wrong_types};
use super::types::{Packing, Type};
use super::value::Value;
use super::writer::mangled;
use super::{Overrun, WAVE, only_on_vulkan, over_limit};
use crate::error::{Error, Result, malformed};
use crate::layout::{Placed, Source};

const MAX_SHARED_BYTES: u64 = 48 << 10;
const MAX_LOCAL_BYTES: u64 = 512 << 10;

/// What a pass learns of the uses of variables and textures.
#[derive(Default)]
pub(super) struct Findings {
    /// The variables that are indexed by what is no constant, which registers cannot be.
    pub(super) indexed: HashSet<Word>,
    /// The variables that are read whole, though only a part may have been written.
    pub(super) copied: HashSet<Word>,
    /// What each variable is given, if that is always the same constant.
    constants: HashMap<Word, Option<Vec<u64>>>,
    /// The slots of the textures that have atomics.
    pub(super) atomic_textures: BTreeSet<usize>,
    /// The headers of the loops that ask to be unrolled, but whose rounds no constant counts.
    pub(super) rolled: HashSet<Word>,
    /// Whether another pass would find no more. Until then, all variables stay in registers, where uses are noted.
    pub(super) are_whole: bool,
}

impl Findings {
    pub(super) fn needs_memory(&self) -> bool {
        !self.indexed.is_empty() || !self.atomic_textures.is_empty()
    }

    /// `whole` is what was stored, if that fills the variable.
    pub(super) fn note_store(&mut self, variable: Word, whole: Option<&[Value<'_>]>) {
        let bits = whole.and_then(|values| values.iter().map(|value| value.bits()).collect());
        let known = self.constants.entry(variable).or_insert_with(|| bits.clone());
        known.take_if(|known| Some(&*known) != bits.as_ref());
    }
}

impl<'a> Translator<'a> {
    pub(super) fn variable(&mut self, it: &Instruction) -> Result<()> {
        let id = it.result_id.ok_or_else(|| wrong_types(it))?;
        let (class, pointee) = self.index.pointee(id)?;
        let name = self.index.name((id, None));
        let pointer = match (class, self.shader.layout.placed.get(&id)) {
            (_, Some(placed)) => self.resource(id, placed)?,
            (StorageClass::Input, _) => {
                let ty = self.types.get(pointee, Packing::Tight)?;
                let values = self.built_in(id)?.into_iter().zip(ty.scalars()?).map(|(it, (ty, _))| it.convert(ty));
                Pointer::new(ty.clone(), Place::Fixed(values.collect()), name)
            }
            (StorageClass::Workgroup, _) => self.shared(id, pointee)?,
            (StorageClass::Function | StorageClass::Private, _) => self.private(id, pointee)?,
            _ => return Err(only_on_vulkan(format_args!("a variable in {class:?}"))),
        };
        if it.operands.len() > 1 {
            self.store(&pointer, &self.operand(it, 1)?)?;
        }
        self.define_item(it, Item::Pointer(pointer));
        Ok(())
    }

    fn shared(&mut self, id: Word, pointee: Word) -> Result<Pointer<'a>> {
        if self.index.has((pointee, None), Decoration::Block) {
            return Err(only_on_vulkan("`groupshared` blocks that share their bytes"));
        }
        let (ty, name) = (self.types.get(pointee, Packing::Tight)?, self.index.name((id, None)));
        let align = 1 << ty.size.trailing_zeros().min(4);
        self.shared_bytes = self.shared_bytes.next_multiple_of(align) + ty.size;
        if self.shared_bytes > MAX_SHARED_BYTES {
            return Err(over_limit(self.shared_bytes, "bytes of `groupshared` memory", MAX_SHARED_BYTES));
        }
        let symbol = format!("_ZZ6shaderE{}_{id}", mangled(name));
        self.out.head(&format!(".shared .align {align} .b8 {symbol}[{}]", ty.size.max(1)));
        let memory = Memory { align, ..Memory::new(Space::Shared, Some(self.out.named(Uint, &symbol))) };
        Ok(Pointer::new(ty, Place::Memory(memory), name))
    }

    fn private(&mut self, id: Word, pointee: Word) -> Result<Pointer<'a>> {
        let (ty, name) = (self.types.get(pointee, Packing::Tight)?, self.index.name((id, None)));
        if ty.size > MAX_LOCAL_BYTES {
            return Err(over_limit(ty.size, "bytes in one variable", MAX_LOCAL_BYTES));
        }
        self.contents.forget(id);
        if !(self.known.are_whole && self.known.indexed.contains(&id)) {
            let registers = ty.scalars()?.into_iter().map(|(ty, _)| self.out.variable(ty)).collect();
            return Ok(Pointer::new(ty, Place::Registers { variable: id, registers, first: 0 }, name));
        }
        // slangc copies a table of constants into a variable wherever it is indexed.
        if let Some(Some(constants)) = self.known.constants.get(&id) {
            let table = self.out.named(Uint64, &self.out.table(table(&ty, constants)?));
            return Ok(Pointer::new(ty, Place::Memory(Memory::new(Space::Table, Some(table))), name));
        }
        let symbol = format!("local{}", self.out.unique());
        self.out.head(&format!(".local .align 16 .b8 {symbol}[{}]", ty.size.max(1)));
        let memory = Memory::new(Space::Local, Some(self.out.named(Uint64, &symbol)));
        let pointer = Pointer::new(ty.clone(), Place::Memory(memory), name);
        // The simulator would take the copy for a read of what nothing wrote.
        if self.variant.overrun != Overrun::Skipped && self.known.copied.contains(&id) {
            let zeros: Values = ty.scalars()?.into_iter().map(|(ty, _)| self.out.constant(ty, 0)).collect();
            self.store(&pointer, &zeros)?;
        }
        Ok(pointer)
    }

    /// Images, samplers and the buffers of an array are numbers: those of their bindings.
    fn resource(&mut self, id: Word, placed: &'a Placed) -> Result<Pointer<'a>> {
        let (layout, variable) = (&self.shader.layout, &placed.variable);
        let first = &layout.bindings[placed.bindings.start];
        if let Source::Block(block) = first.source {
            let memory = match self.parameters.holds_data() {
                true => Memory::new(Space::Parameter, None),
                false => Memory::new(Space::Table, Some(self.parameters.get(Parameter::DataBuffer))),
            };
            let block = &self.shader.interface.blocks[block];
            let ty = self.types.get(variable.ty, Packing::Decorated(None))?;
            return Ok(Pointer::new(ty, Place::Memory(Memory { offset: block.offset as u64, ..memory }), &block.name));
        }
        let array = |element, &(_, length)| Type::array(element, Some(length), 0);
        let ty = variable.levels.iter().rfold(Type::scalar(Uint), array);
        let numbers: Rc<[_]> = placed.handles(layout).into_iter().map(|number| self.out.uint(number)).collect();
        let name = first.name.split('[').next().unwrap_or_default();
        match variable.class {
            StorageClass::UniformConstant => Ok(Pointer::new(ty, Place::Fixed(numbers), name)),
            _ => self.reach_buffer(Pointer::new(ty, Place::Buffers(id, numbers), name)),
        }
    }

    fn built_in(&mut self, id: Word) -> Result<Values<'a>> {
        let out = self.out;
        let [width, height, _] = self.shader.workgroup.map(i64::from);
        let last = self.shader.workgroup.map(|side| u64::from(side.saturating_sub(1)));
        let thread = || [0, 1, 2].map(|axis| out.named(Uint, ["%tid.x", "%tid.y", "%tid.z"][axis]).at_most(last[axis]));
        let index = || {
            let [x, y, z] = thread();
            z.mul_add(height, y).mul_add(width, x)
        };
        let mask = |name| vec![out.named(Uint, name), out.uint(0), out.uint(0), out.uint(0)];
        Ok(match self.index.built_in(id).ok_or_else(|| malformed("an input is not built in"))? {
            BuiltIn::LocalInvocationId => thread().to_vec(),
            BuiltIn::LocalInvocationIndex => vec![index()],
            BuiltIn::WorkgroupId => self.group().to_vec(),
            BuiltIn::NumWorkgroups => self.groups().to_vec(),
            BuiltIn::GlobalInvocationId => {
                let (group, thread, size) = (self.group(), thread(), self.shader.workgroup);
                (0..3).map(|axis| group[axis].mul_add(i64::from(size[axis]), thread[axis])).collect()
            }
            BuiltIn::SubgroupSize => vec![out.uint(WAVE)],
            BuiltIn::SubgroupLocalInvocationId => vec![out.named(Uint, "%laneid")],
            BuiltIn::SubgroupId => vec![index() / i64::from(WAVE)],
            BuiltIn::NumSubgroups => vec![out.uint(self.shader.threads().div_ceil(WAVE.into()) as u32)],
            BuiltIn::SubgroupEqMask => mask("%lanemask_eq"),
            BuiltIn::SubgroupLtMask => mask("%lanemask_lt"),
            BuiltIn::SubgroupLeMask => mask("%lanemask_le"),
            BuiltIn::SubgroupGtMask => mask("%lanemask_gt"),
            BuiltIn::SubgroupGeMask => mask("%lanemask_ge"),
            other => return Err(only_on_vulkan(format_args!("the built-in {other:?}"))),
        })
    }

    fn groups(&mut self) -> [Value<'a>; 3] {
        match self.variant.folds_grid {
            true => [0, 1, 2].map(|axis| self.parameters.get(Parameter::Groups { axis })),
            false => ["%nctaid.x", "%nctaid.y", "%nctaid.z"].map(|name| self.out.named(Uint, name)),
        }
    }

    fn group(&mut self) -> [Value<'a>; 3] {
        if !self.variant.folds_grid {
            return ["%ctaid.x", "%ctaid.y", "%ctaid.z"].map(|name| self.out.named(Uint, name));
        }
        let (number, [width, height, _]) = (self.out.named(Uint, "%ctaid.x"), self.groups());
        let row = number / width;
        [number % width, row % height, row / height]
    }

    /// The slot of the interface that a binding stands for.
    pub(super) fn slot(&self, binding: usize) -> Result<usize> {
        match self.shader.layout.bindings.get(binding).map(|binding| binding.source) {
            Some(Source::Slot(slot)) if slot < self.variant.bound.len() => Ok(slot),
            _ => Err(Error::Mismatch("it uses a block as a resource".into())),
        }
    }
}

fn table(ty: &Type, constants: &[u64]) -> Result<Vec<u8>> {
    let mut bytes = vec![0; ty.size.max(1) as usize];
    for ((scalar, offset), bits) in ty.scalars()?.into_iter().zip(constants) {
        bytes[offset as usize..][..scalar.size()].copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
    }
    Ok(bytes)
}
