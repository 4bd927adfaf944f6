//! Writes a shader's module anew for one choice of formats and samplers.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use spg_abi::Class;

use super::bindings::{SAMPLER_SHIFT, Variable};
use super::emit::{Emitter, Value, ids};
use super::handles::Handles;
use super::index::{Index, Operands};
use super::{Bound, Kind, Result, Shader, parse, verify};

/// What the rewritten functions refer to.
pub(super) struct Context<'a> {
    pub(super) shader: &'a Shader,
    pub(super) bound: &'a [Bound],
    pub(super) index: &'a Index<'a>,
    pub(super) handles: Handles<'a>,
    /// The variable at each binding, and the type that it points to.
    pub(super) resources: Vec<(Word, Word)>,
    /// The uniform buffer of [`Shader::measured`].
    lengths: Word,
}

pub(super) fn specialize(shader: &Shader, bound: &[Bound]) -> Result<Vec<u32>> {
    let index = &Index::new(&shader.module);
    let handles = Handles::new(&shader.module, index, &shader.variables);
    let mut context = Context { shader, bound, index, handles, resources: Vec::new(), lengths: 0 };
    let mut out = Emitter::new(shader.module.clone());
    context.replace_types(&mut out.module);
    context.declare_resources(&mut out)?;
    context.declare_lengths(&mut out);

    let mut functions = std::mem::take(&mut out.module.functions);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for instruction in std::mem::take(&mut block.instructions) {
            block.instructions.extend(context.rewrite(instruction, &mut out)?);
        }
    }
    let mut module = out.finish();
    module.functions.splice(..0, functions);
    merge_types(&mut module);
    list_interface(&mut module, shader.version());
    parse::drop_dangling(&mut module);
    verify::structure(&module)?;
    Ok(module.assemble())
}

pub(super) fn capability(instruction: &Instruction) -> Option<Capability> {
    match instruction.operands[..] {
        [Operand::Capability(capability)] => Some(capability),
        _ => None,
    }
}

/// Drops the capabilities that the rewritten module does without, and adds those that it may need.
pub(super) fn settle_capabilities(module: &mut Module) {
    use Capability as C;
    let kept = module.capabilities.iter().filter_map(capability).filter_map(|capability| match capability {
        C::StorageImageReadWithoutFormat | C::StorageImageWriteWithoutFormat | C::SampledBuffer | C::ImageBuffer => {
            None
        }
        C::StoragePushConstant16 => Some(C::StorageBuffer16BitAccess),
        C::StoragePushConstant8 => Some(C::StorageBuffer8BitAccess),
        C::ShaderNonUniform | C::RuntimeDescriptorArray => None,
        // No array of resources is left to index.
        other if format!("{other:?}").ends_with("Indexing") => None,
        other => Some(other),
    });
    let mut all: Vec<C> = kept.chain([C::ImageQuery, C::StorageImageExtendedFormats]).collect();
    all.sort_unstable();
    all.dedup();
    module.capabilities =
        all.into_iter().map(|it| Instruction::new(Op::Capability, None, None, vec![it.into()])).collect();

    // Extensions that are left over from the above, or that describe the source, would each need one on the device.
    let is_named =
        |extension: &Instruction, names: &[&str]| names.iter().any(|&name| extension.operands == [name.into()]);
    const STORAGE_BUFFERS: &str = "SPV_KHR_storage_buffer_storage_class";
    module.extensions.retain(|extension| {
        let google = ["SPV_GOOGLE_user_type", "SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_decorate_string"];
        let unused =
            ["SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction", "SPV_EXT_descriptor_indexing"];
        !is_named(extension, &google) && !is_named(extension, &unused) && !is_named(extension, &[STORAGE_BUFFERS])
    });
    module.extensions.push(Instruction::new(Op::Extension, None, None, vec![STORAGE_BUFFERS.into()]));
    module.annotations.retain(|annotation| {
        matches!(annotation.class.opcode, Op::Decorate | Op::MemberDecorate)
            && annotation.operands.get(1) != Some(&Decoration::NonUniform.into())
    });
}

impl Context<'_> {
    /// Turns images and samplers into integers, and removes the variables that are declared anew.
    fn replace_types(&self, module: &mut Module) {
        let variables = &self.shader.variables;
        let moves_push_constants = variables.values().any(|variable| variable.class == StorageClass::PushConstant);
        module.annotations.retain(|annotation| !annotation.id(0).is_ok_and(|id| variables.contains_key(&id)));
        module.types_global_values.retain(|global| !global.result_id.is_some_and(|id| variables.contains_key(&id)));
        for global in &mut module.types_global_values {
            match (global.class.opcode, global.operands.first_mut()) {
                (Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage, _) => {
                    *global = Instruction::new(Op::TypeInt, None, global.result_id, vec![32_u32.into(), 0_u32.into()]);
                }
                (Op::TypePointer, Some(Operand::StorageClass(class))) => match class {
                    StorageClass::UniformConstant => *class = StorageClass::Private,
                    StorageClass::PushConstant if moves_push_constants => *class = StorageClass::StorageBuffer,
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// Gives each binding a variable of its own.
    fn declare_resources(&mut self, out: &mut Emitter) -> Result<()> {
        let mut variables: Vec<_> = self.shader.variables.iter().collect();
        variables.sort_unstable_by_key(|(_, variable)| variable.bindings.start);
        for (&id, variable) in variables {
            let is_opaque = variable.class == StorageClass::UniformConstant;
            let class =
                if variable.class == StorageClass::PushConstant { StorageClass::StorageBuffer } else { variable.class };
            for binding in variable.bindings.clone() {
                let kind = self.shader.bindings[binding].kind;
                let ty = match kind {
                    Kind::Image { .. } => self.declare_image_type(binding, out)?,
                    Kind::Sampler => out.declare(Op::TypeSampler, None, Vec::new()),
                    Kind::UniformBuffer | Kind::StorageBuffer { .. } => variable.ty,
                };
                let (pointer, new) = match (is_opaque, variable.levels.is_empty()) {
                    (false, true) => (self.index.type_of(id)?, id),
                    _ => (out.pointer(class, ty), out.id()),
                };
                declare_variable(out, new, pointer, vec![class.into()]);
                out.decorate(new, Decoration::DescriptorSet, Some(0));
                out.decorate(new, Decoration::Binding, Some(binding as u32));
                let kept = [Decoration::Coherent, Decoration::Volatile, Decoration::Restrict, Decoration::Aliased];
                for decoration in kept.into_iter().filter(|&decoration| self.index.is_decorated(id, decoration)) {
                    out.decorate(new, decoration, None);
                }
                if kind == (Kind::StorageBuffer { writes: false }) {
                    out.decorate(new, Decoration::NonWritable, None);
                }
                self.resources.push((new, ty));
            }
            if is_opaque {
                let numbers = self.binding_numbers(variable, out);
                let operands = vec![StorageClass::Private.into(), Operand::IdRef(numbers)];
                declare_variable(out, id, self.index.type_of(id)?, operands);
            }
        }
        Ok(())
    }

    /// The constant that an image or sampler variable holds from now on.
    fn binding_numbers(&self, variable: &Variable, out: &mut Emitter) -> Word {
        let shift = if self.index.opcode(variable.ty) == Some(Op::TypeSampler) { SAMPLER_SHIFT } else { 0 };
        let mut parts: Vec<Word> = variable.bindings.clone().map(|at| out.uint((at as u32) << shift).id).collect();
        for &(ty, length) in variable.levels.iter().rev() {
            let array = |elements: &[Word]| out.declare(Op::ConstantComposite, Some(ty), ids(elements.iter().copied()));
            parts = parts.chunks(length as usize).map(array).collect();
        }
        parts[0]
    }

    fn declare_lengths(&mut self, out: &mut Emitter) {
        let count = self.shader.measured.len() as u32;
        if count == 0 {
            return;
        }
        let uint = out.numeric(Class::Unsigned, 1);
        let block = out.global(Op::TypeStruct, None, ids((0..count).map(|_| uint)));
        out.decorate(block, Decoration::Block, None);
        for member in 0..count {
            let operands = vec![Operand::IdRef(block), member.into(), Decoration::Offset.into(), (member * 4).into()];
            out.module.annotations.push(Instruction::new(Op::MemberDecorate, None, None, operands));
        }
        let pointer = out.pointer(StorageClass::Uniform, block);
        self.lengths = out.global(Op::Variable, Some(pointer), vec![StorageClass::Uniform.into()]);
        out.decorate(self.lengths, Decoration::DescriptorSet, Some(0));
        out.decorate(self.lengths, Decoration::Binding, Some(self.shader.bindings.len() as u32));
    }

    /// The true length of a measured binding: in elements for a typed buffer, in bytes for a storage buffer.
    pub(super) fn length(&self, binding: usize, out: &mut Emitter) -> Value {
        let member = out.uint(self.shader.measured.partition_point(|&measured| measured < binding) as u32);
        let uint = out.numeric(Class::Unsigned, 1);
        let pointer = out.pointer(StorageClass::Uniform, uint);
        let place = out.expression(Op::AccessChain, pointer, ids([self.lengths, member.id]));
        out.value(Op::Load, Class::Unsigned, 1, ids([place]))
    }

    /// What stands for an instruction in the new module, if anything.
    fn rewrite(&self, instruction: Instruction, out: &mut Emitter) -> Result<Option<Instruction>> {
        let with = |op, ty, operands| Ok(Some(Instruction::new(op, ty, instruction.result_id, operands)));
        match instruction.class.opcode {
            Op::SampledImage => with(Op::BitwiseOr, instruction.result_type, instruction.operands.clone()),
            Op::Image => {
                let mask = out.uint((1 << SAMPLER_SHIFT) - 1);
                with(Op::BitwiseAnd, instruction.result_type, ids([instruction.id(0)?, mask.id]))
            }
            // It now holds the image. The atomic that uses it addresses the texel.
            Op::ImageTexelPointer => with(Op::Load, Some(out.numeric(Class::Unsigned, 1)), ids([instruction.id(0)?])),
            _ if self.uses_image(&instruction)? => self.rewrite_image_access(&instruction, out).map(Some),
            _ => self.rewrite_buffer_access(instruction, out),
        }
    }
}

fn declare_variable(out: &mut Emitter, id: Word, pointer: Word, operands: Vec<Operand>) {
    out.module.types_global_values.push(Instruction::new(Op::Variable, Some(pointer), Some(id), operands));
}

/// Keeps the first of each set of equal types, where SPIR-V allows only one.
fn merge_types(module: &mut Module) {
    let mut first: HashMap<(Op, Vec<u32>), Word> = HashMap::new();
    let mut merged: HashMap<Word, Word> = HashMap::new();
    let rename = |instruction: &mut Instruction, merged: &HashMap<Word, Word>| {
        let operands = instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
        for id in operands.chain(&mut instruction.result_type) {
            *id = merged.get(id).copied().unwrap_or(*id);
        }
    };
    module.types_global_values.retain_mut(|global| {
        rename(global, &merged);
        let op = global.class.opcode;
        let is_unique =
            op.is_type() && !matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer);
        let Some(id) = global.result_id.filter(|_| is_unique) else { return true };
        let kept = *first.entry((op, global.operands.iter().flat_map(Assemble::assemble).collect())).or_insert(id);
        merged.insert(id, kept);
        kept == id
    });
    for instruction in module.functions.iter_mut().flat_map(|function| function.all_inst_iter_mut()) {
        rename(instruction, &merged);
    }
}

/// Lists the entry point's variables: from SPIR-V 1.4 on all of them, before that only its inputs.
fn list_interface(module: &mut Module, version: (u8, u8)) {
    let variables = module.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable);
    let listed = variables.filter(|variable| version >= (1, 4) || variable.operands[0] == StorageClass::Input.into());
    let operands = &mut module.entry_points[0].operands;
    operands.truncate(3);
    operands.extend(ids(listed.filter_map(|variable| variable.result_id)));
}
