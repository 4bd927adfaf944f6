//! The variables that the host supplies.

use std::collections::HashSet;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Dim, Op, StorageClass, Word};
use spg_abi::{BlockPlace, Descriptor, Rank, ResourceKind, Type};

use super::types::{Bindable, Reader};
use crate::index::{Index, Operands, code};
use crate::unbindable::Unbindable;

/// The most levels that an array of resources may have.
pub(super) const MAX_LEVELS: usize = 16;

/// A resource or block, or an array of resources.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Such as `scene.albedo`; empty if names were stripped.
    pub name: String,
    /// Its descriptor, or the push constants.
    pub place: BlockPlace,
    /// What it is, or is an array of.
    pub content: Content,
    /// The type and length of each level of the array, outermost first.
    pub levels: Vec<(Word, u32)>,
    /// Whether the content is a texture that comes with its sampler, as a `Sampler2D` does.
    pub has_sampler: bool,
    /// The type of the content.
    pub(crate) ty: Word,
    pub(crate) class: StorageClass,
}

/// What a [`Variable`] holds.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Content {
    /// A uniform block, with the offsets of the members that the module reads.
    Block { ty: Type, read: HashSet<usize> },
    /// A texture, buffer or sampler.
    Resource { kind: ResourceKind, writes: bool },
    /// Something else.
    Unbindable(Unbindable),
}

impl Variable {
    /// Gives nothing for a variable that is not the host's to supply.
    pub(crate) fn of(id: Word, index: &Index<'_>) -> Option<Self> {
        let (class, mut ty) = index.pointee(id).ok()?;
        let place = match class {
            StorageClass::PushConstant => BlockPlace::PushConstants,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
                let set = index.number((id, None), Decoration::DescriptorSet).unwrap_or(0);
                let binding = index.number((id, None), Decoration::Binding).ok()?;
                BlockPlace::Uniform(Descriptor { set, binding })
            }
            _ => return None,
        };
        let mut levels = Vec::new();
        while index.opcode(ty) == Some(Op::TypeArray) && levels.len() < MAX_LEVELS {
            let array = index.definition(ty).ok()?;
            levels.push((ty, index.constant(array.id(1).ok()?).unwrap_or(0)));
            ty = array.id(0).ok()?;
        }
        let has_sampler = index.opcode(ty) == Some(Op::TypeSampledImage);
        if has_sampler {
            ty = index.definition(ty).ok()?.id(0).ok()?;
        }
        let compares_depth = has_sampler && index.definition(ty).ok()?.literal(2) == Ok(1);
        let content = match content(id, class, ty, index) {
            _ if compares_depth => Content::Unbindable(Unbindable::COMPARISON_SAMPLER),
            Ok(Content::Block { .. }) if !levels.is_empty() => Content::Unbindable(Unbindable::BINDING_ARRAY),
            _ if count(&levels) == 0 => Content::Unbindable(Unbindable::BINDING_ARRAY),
            _ if count(&levels) > u16::MAX.into() => Content::Unbindable(Unbindable::TOO_LARGE),
            content => content.unwrap_or_else(Content::Unbindable),
        };
        Some(Self { name: index.name((id, None)).to_owned(), place, content, levels, has_sampler, ty, class })
    }

    pub(crate) fn slots_per_element(&self) -> usize {
        1 + usize::from(self.has_sampler)
    }
}

/// The number of elements of an array with these levels.
pub(crate) fn count(levels: &[(Word, u32)]) -> usize {
    levels.iter().fold(1, |count, &(_, length)| count.saturating_mul(length as usize))
}

fn content(variable: Word, class: StorageClass, id: Word, index: &Index<'_>) -> Bindable<Content> {
    let ty = index.definition(id)?;
    let is_storage = class == StorageClass::StorageBuffer || index.has((id, None), Decoration::BufferBlock);
    match (ty.op(), class == StorageClass::UniformConstant) {
        (Op::TypeStruct, false) if is_storage => storage_buffer(variable, id, index),
        (Op::TypeStruct, false) => {
            let block = Type::Struct(Reader::new(index).structure(id, 0)?);
            Ok(Content::Block { ty: block, read: members_read(variable, id, index)? })
        }
        (Op::TypeImage, true) => image(ty, index),
        (Op::TypeSampler, true) => Ok(Content::Resource { kind: ResourceKind::Sampler, writes: false }),
        (Op::TypeRuntimeArray, _) => Err(Unbindable::BINDING_ARRAY),
        (Op::TypeAccelerationStructureKHR, _) => Err(Unbindable::ACCELERATION_STRUCTURE),
        _ => Err(Unbindable::UNKNOWN),
    }
}

fn storage_buffer(variable: Word, block: Word, index: &Index<'_>) -> Bindable<Content> {
    let members: Vec<Word> = index.definition(block)?.ids().collect();
    let is_constant = |member| index.has((block, Some(member)), Decoration::NonWritable);
    let writes = !index.has((variable, None), Decoration::NonWritable) && !(0..members.len() as u32).all(is_constant);
    let kind = match members[..] {
        [array, ..] if index.opcode(array) == Some(Op::TypeRuntimeArray) => {
            let (element, stride) = Reader::new(index).elements(array, (block, Some(0)), 0)?;
            ResourceKind::StructuredBuffer { element, stride }
        }
        // Members before the array, as GLSL allows, leave no one element type.
        _ => ResourceKind::ByteAddressBuffer,
    };
    Ok(Content::Resource { kind, writes })
}

fn image(ty: &Instruction, index: &Index<'_>) -> Bindable<Content> {
    let (texel, _) = index.numeric(ty.id(0)?)?;
    let read = texel.class();
    let texture = |rank| ResourceKind::Texture { rank, read };
    let is_layered = ty.literal(3)? == 1;
    let kind = match (&ty.operands[1], is_layered) {
        _ if texel.size() == 8 => return Err(Unbindable::WIDE_TEXELS),
        _ if ty.literal(4)? == 1 => return Err(Unbindable::MULTISAMPLED),
        (Operand::Dim(Dim::Dim1D), false) => texture(Rank::Tex1D),
        (Operand::Dim(Dim::Dim1D), true) => texture(Rank::Layered1D),
        (Operand::Dim(Dim::Dim2D), false) => texture(Rank::Tex2D),
        (Operand::Dim(Dim::Dim2D), true) => texture(Rank::Layered2D),
        (Operand::Dim(Dim::Dim3D), false) => texture(Rank::Tex3D),
        (Operand::Dim(Dim::DimBuffer), false) => ResourceKind::TypedBuffer { read },
        (Operand::Dim(Dim::DimCube), _) => return Err(Unbindable::CUBE),
        _ => return Err(Unbindable::UNKNOWN),
    };
    Ok(Content::Resource { kind, writes: ty.literal(5)? == 2 })
}

/// The offsets of the members of a block that any function reads.
fn members_read(variable: Word, block: Word, index: &Index<'_>) -> Bindable<HashSet<usize>> {
    let mut members = HashSet::new();
    for user in code(index.module).filter(|it| it.ids().any(|id| id == variable)) {
        match user.ids().nth(1).and_then(|member| index.constant(member)) {
            Some(member) if user.op() == Op::AccessChain => _ = members.insert(member),
            _ => members.extend(0..index.definition(block)?.operands.len() as u32),
        }
    }
    let offset = |member| Ok(index.number((block, Some(member)), Decoration::Offset)? as usize);
    members.into_iter().map(offset).collect()
}
