//! Matches the resources that a module uses with those that its interface promises.

use std::collections::HashMap;
use std::ops::Range;

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Dim, Op, StorageClass, Word};
use spg_abi::{BlockPlace, Class, Descriptor, Interface, Rank, ResourceKind, ResourceType, Slot};

use super::index::{Index, Operands};
use super::{Result, malformed};

/// A sampled image is held as its image's binding plus its sampler's, shifted left by this.
pub(super) const SAMPLER_SHIFT: u32 = 16;

/// Where in a launch a binding's resource comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum Source {
    Slot(usize),
    Block(usize),
}

/// How a shader addresses an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum Dimension {
    Texture(Rank),
    TypedBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum Kind {
    UniformBuffer,
    StorageBuffer { writes: bool },
    Image { dimension: Dimension, storage: bool, read: Class },
    Sampler,
}

#[derive(Clone, Debug)]
pub(in super::super) struct Binding {
    /// What messages call it.
    pub(in super::super) name: String,
    pub(in super::super) source: Source,
    pub(in super::super) kind: Kind,
}

/// A variable of the module that stands for one resource or an array of them.
pub(super) struct Variable {
    pub(super) bindings: Range<usize>,
    /// The type and length of each level of the array, outermost first.
    pub(super) levels: Vec<(Word, u32)>,
    /// The type of one resource.
    pub(super) ty: Word,
    pub(super) class: StorageClass,
}

#[derive(Default)]
pub(super) struct Layout {
    pub(super) variables: HashMap<Word, Variable>,
    pub(super) bindings: Vec<Binding>,
    pub(super) measured: Vec<usize>,
    pub(super) push_constants: Option<usize>,
}

pub(super) fn mismatch(what: String) -> String {
    format!("its SPIR-V does not match its interface: {what}; compile the shader again")
}

impl Layout {
    pub(super) fn new(
        module: &Module,
        index: &Index<'_>,
        interface: &Interface,
        push_constant_limit: usize,
    ) -> Result<Self> {
        let mut layout = Self::default();
        let slots = interface.slots();
        let variables = module.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable);
        for id in variables.filter_map(|variable| variable.result_id) {
            match index.pointee(id)? {
                (StorageClass::PushConstant, ty) => {
                    let limit = if has_narrow_push_constants(module) { 0 } else { push_constant_limit };
                    layout.add_push_constants(id, ty, index, interface, limit)?;
                }
                (StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer, _) => {
                    layout.add_variable(id, index, interface, &slots)?;
                }
                _ => {}
            }
        }
        if layout.bindings.len() >= 1 << SAMPLER_SHIFT {
            return Err(format!("it uses {} resources, more than any device can bind", layout.bindings.len()));
        }
        layout.note_accesses(module, index)?;
        Ok(layout)
    }

    fn add_push_constants(
        &mut self,
        id: Word,
        ty: Word,
        index: &Index<'_>,
        interface: &Interface,
        limit: usize,
    ) -> Result<()> {
        let block = interface.blocks.iter().position(|block| block.place == BlockPlace::PushConstants);
        let block = block.ok_or_else(|| mismatch("it reads push constants that are not declared".to_owned()))?;
        let name = check_block(interface, block, index.size(ty))?;
        if interface.blocks[block].size.next_multiple_of(4) <= limit {
            self.push_constants = Some(block);
            return Ok(());
        }
        // A storage buffer, since a uniform buffer would need another layout.
        let bindings = self.bindings.len()..self.bindings.len() + 1;
        self.bindings.push(Binding { name, source: Source::Block(block), kind: Kind::StorageBuffer { writes: false } });
        self.variables.insert(id, Variable { bindings, levels: Vec::new(), ty, class: StorageClass::PushConstant });
        Ok(())
    }

    fn add_variable(&mut self, id: Word, index: &Index<'_>, interface: &Interface, slots: &[Slot]) -> Result<()> {
        let place = index.decoration(id, Decoration::DescriptorSet).zip(index.decoration(id, Decoration::Binding));
        let (set, binding) = place.ok_or_else(|| malformed("a resource has no binding"))?;
        let descriptor = Descriptor { set, binding };
        let place = format!("binding {binding} of set {set}");

        let (class, mut ty) = index.pointee(id)?;
        let mut levels = Vec::new();
        while matches!(index.opcode(ty), Some(Op::TypeArray | Op::TypeRuntimeArray)) {
            let array = index.definition(ty)?;
            let length = array.id(1).ok().and_then(|length| index.constant(length));
            levels.push((ty, length.ok_or_else(|| format!("the array at {place} has no fixed length; give it one"))?));
            ty = array.id(0)?;
        }
        let kind = kind_of(index.definition(ty)?, class, index).map_err(|fault| format!("{place} {fault}"))?;

        let first = self.bindings.len();
        if kind == Kind::UniformBuffer {
            for (at, block) in interface.blocks.iter().enumerate() {
                if block.place == BlockPlace::Uniform(descriptor) {
                    let name = check_block(interface, at, index.size(ty))?;
                    self.bindings.push(Binding { name, source: Source::Block(at), kind });
                }
            }
        } else {
            for (at, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.ty.descriptor == Some(descriptor)) {
                let kind = agree(kind, &slot.ty)
                    .ok_or_else(|| mismatch(format!("`{}` at {place} is not a `{}`", slot.path, slot.ty)))?;
                self.bindings.push(Binding { name: slot.path.clone(), source: Source::Slot(at), kind });
            }
        }
        let bindings = first..self.bindings.len();
        let count = levels.iter().fold(1_usize, |count, &(_, length)| count.saturating_mul(length as usize));
        if bindings.len() != count {
            return Err(mismatch(format!("it uses {count} at {place}, where {} are declared", bindings.len())));
        }
        self.variables.insert(id, Variable { bindings, levels, ty, class });
        Ok(())
    }

    /// Finds the buffers whose length is asked for, and checks that read-only ones are not written.
    fn note_accesses(&mut self, module: &Module, index: &Index<'_>) -> Result<()> {
        let is_typed =
            |at: &usize| matches!(self.bindings[*at].kind, Kind::Image { dimension: Dimension::TypedBuffer, .. });
        self.measured = (0..self.bindings.len()).filter(is_typed).collect();
        for instruction in module.functions.iter().flat_map(Function::all_inst_iter) {
            let op = instruction.class.opcode;
            let writes = matches!(op, Op::Store | Op::CopyMemory) || (is_atomic(instruction) && op != Op::AtomicLoad);
            if !writes && op != Op::ArrayLength {
                continue;
            }
            let Some(variable) = self.variables.get(&index.path(instruction.id(0)?)?.root) else { continue };
            let binding = &self.bindings[variable.bindings.start];
            if !writes {
                self.measured.extend(variable.bindings.clone());
            } else if binding.kind != (Kind::StorageBuffer { writes: true }) {
                return Err(mismatch(format!("it writes to `{}`, which is declared read-only", binding.name)));
            }
        }
        self.measured.sort_unstable();
        self.measured.dedup();
        Ok(())
    }
}

pub(super) fn is_atomic(instruction: &Instruction) -> bool {
    instruction.class.opname.starts_with("Atomic")
}

/// wgpu has no switch for 8- and 16-bit push constants, so a caller's device would lack them.
fn has_narrow_push_constants(module: &Module) -> bool {
    use rspirv::spirv::Capability::{StoragePushConstant8, StoragePushConstant16};
    let mut capabilities = module.capabilities.iter().filter_map(super::rewrite::capability);
    capabilities.any(|capability| matches!(capability, StoragePushConstant8 | StoragePushConstant16))
}

/// Checks that a block holds the bytes that the shader reads, and returns what to call it.
fn check_block(interface: &Interface, at: usize, read: u64) -> Result<String> {
    let block = &interface.blocks[at];
    let name = if block.name.is_empty() { "uniforms" } else { &block.name };
    if block.offset.checked_add(block.size).is_none_or(|end| end > interface.data_size) {
        return Err(mismatch(format!("`{name}` lies outside the launch's data")));
    }
    if read > block.size as u64 {
        return Err(mismatch(format!("it reads {read} bytes of `{name}`, which has {}", block.size)));
    }
    Ok(name.to_owned())
}

fn kind_of(ty: &Instruction, class: StorageClass, index: &Index<'_>) -> Result<Kind> {
    let is_old_storage = ty.result_id.is_some_and(|id| index.is_decorated(id, Decoration::BufferBlock));
    match (ty.class.opcode, class) {
        (Op::TypeStruct, StorageClass::Uniform) if !is_old_storage => Ok(Kind::UniformBuffer),
        (Op::TypeStruct, StorageClass::Uniform | StorageClass::StorageBuffer) => {
            Ok(Kind::StorageBuffer { writes: true })
        }
        (Op::TypeSampler, StorageClass::UniformConstant) => Ok(Kind::Sampler),
        (Op::TypeImage, StorageClass::UniformConstant) => {
            let dimension = match (ty.operands.get(1), ty.literal(3)?, ty.literal(4)?) {
                (Some(Operand::Dim(Dim::DimBuffer)), 0, 0) => Dimension::TypedBuffer,
                (Some(Operand::Dim(Dim::Dim1D)), 0, 0) => Dimension::Texture(Rank::Tex1D),
                (Some(Operand::Dim(Dim::Dim1D)), 1, 0) => Dimension::Texture(Rank::Layered1D),
                (Some(Operand::Dim(Dim::Dim2D)), 0, 0) => Dimension::Texture(Rank::Tex2D),
                (Some(Operand::Dim(Dim::Dim2D)), 1, 0) => Dimension::Texture(Rank::Layered2D),
                (Some(Operand::Dim(Dim::Dim3D)), 0, 0) => Dimension::Texture(Rank::Tex3D),
                _ => return Err("is a cube or multisampled texture; use a layered 2D texture".to_owned()),
            };
            let texel = index.numeric(ty.id(0)?)?;
            if texel.bits != 32 {
                return Err(format!("has {}-bit texels, which no format gives; use a storage buffer", texel.bits));
            }
            Ok(Kind::Image { dimension, storage: ty.literal(5)? == 2, read: texel.class })
        }
        (Op::TypeSampledImage, _) => Err("combines a texture and a sampler; declare the two separately".to_owned()),
        _ => Err(format!("is an Op{}, which cannot be bound", ty.class.opname)),
    }
}

/// The kind to bind, if what the module uses is what the interface declares.
fn agree(used: Kind, declared: &ResourceType) -> Option<Kind> {
    match (used, &declared.kind) {
        (Kind::Sampler, ResourceKind::Sampler) => Some(used),
        (Kind::StorageBuffer { .. }, ResourceKind::StructuredBuffer { .. } | ResourceKind::ByteAddressBuffer) => {
            Some(Kind::StorageBuffer { writes: declared.writes })
        }
        (
            Kind::Image { dimension: Dimension::Texture(used_rank), read, .. },
            ResourceKind::Texture { rank, read: class },
        ) => (used_rank == *rank && read == *class).then_some(used),
        (Kind::Image { dimension: Dimension::TypedBuffer, read, .. }, ResourceKind::TypedBuffer { read: class }) => {
            (read == *class).then_some(used)
        }
        _ => None,
    }
}
