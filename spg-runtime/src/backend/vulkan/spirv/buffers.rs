//! Accesses to arrays of buffers, whose elements are now separate bindings, and the true lengths of buffers.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use spg_abi::Class;

use super::bindings::{Variable, is_atomic};
use super::emit::{Emitter, ids};
use super::index::{Operands, Path};
use super::rewrite::Context;
use super::{Result, malformed};

impl Context<'_> {
    pub(super) fn rewrite_buffer_access(&self, access: Instruction, out: &mut Emitter) -> Result<Option<Instruction>> {
        let op = access.class.opcode;
        let in_array = |id: Word| self.buffer(id).filter(|(variable, _)| !variable.levels.is_empty());
        let target =
            access.id(0).ok().and_then(|id| if op == Op::ArrayLength { self.buffer(id) } else { in_array(id) });
        let is_access = matches!(op, Op::Load | Op::Store | Op::ArrayLength) || is_atomic(&access);
        match target {
            // The access that ends the chain takes all its steps.
            Some(_) if matches!(op, Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => Ok(None),
            Some((variable, path)) if is_access && path.indices.len() >= variable.levels.len() => {
                self.select_buffer(&access, variable, &path.indices, out).map(Some)
            }
            _ => {
                let Some((variable, _)) = access.ids().find_map(in_array) else { return Ok(Some(access)) };
                let name = &self.shader.bindings[variable.bindings.start].name;
                Err(format!("it copies the array that holds `{name}`, or passes it on; index it where it is used"))
            }
        }
    }

    /// The buffer variable that a pointer leads into.
    fn buffer(&self, pointer: Word) -> Option<(&Variable, Path)> {
        let path = self.index.path(pointer).ok()?;
        let variable = self.shader.variables.get(&path.root)?;
        (variable.class != StorageClass::UniformConstant).then_some((variable, path))
    }

    fn select_buffer(
        &self,
        access: &Instruction,
        variable: &Variable,
        indices: &[Word],
        out: &mut Emitter,
    ) -> Result<Instruction> {
        out.begin(access);
        let mut element = out.uint(0);
        for (&(_, length), &at) in variable.levels.iter().zip(indices) {
            let (length, at) = (out.uint(length), out.import_value(at, self.index)?);
            element = out.apply(Op::IMul, Class::Unsigned, &[element, length]);
            element = out.apply(Op::IAdd, Class::Unsigned, &[element, at]);
        }
        let first = variable.bindings.start;
        let elements: Vec<u32> = variable.elements(indices, self.index).map(|at| (at - first) as u32).collect();
        out.switch(element.id, &elements, |out, element| {
            let binding = first + element as usize;
            if access.class.opcode == Op::ArrayLength {
                return self.count_elements(access, binding, out);
            }
            let mut chain = vec![self.resources[binding].0];
            for &at in &indices[variable.levels.len()..] {
                chain.push(out.import(at, self.index)?);
            }
            let pointer = out.expression(Op::AccessChain, self.index.type_of(access.id(0)?)?, ids(chain));
            let mut operands = access.operands.clone();
            for id in operands.iter_mut().skip(1).filter_map(Operand::id_ref_any_mut) {
                *id = out.import(*id, self.index)?;
            }
            operands[0] = Operand::IdRef(pointer);
            match access.result_type {
                Some(ty) => {
                    let result = out.expression(access.class.opcode, ty, operands);
                    out.give(Some(result));
                }
                None => out.statement(access.class.opcode, operands),
            }
            Ok(())
        })?;
        Ok(out.end(access))
    }

    /// The device would count the padding, since a binding is a multiple of 4 bytes long and never empty.
    fn count_elements(&self, query: &Instruction, binding: usize, out: &mut Emitter) -> Result<()> {
        let (block, member) = (self.resources[binding].1, query.literal(1)?);
        let array = self.index.definition(block)?.id(member as usize)?;
        let stride = self.index.decoration(array, Decoration::ArrayStride).filter(|&stride| stride > 0);
        let stride = out.uint(stride.ok_or_else(|| malformed("a buffer has no stride"))?);
        let start = out.uint(self.index.member_offset(block, member).unwrap_or(0));
        let end = self.length(binding, out);
        out.if_below(start, end, |out| {
            let bytes = out.apply(Op::ISub, Class::Unsigned, &[end, start]);
            let count = out.apply(Op::UDiv, Class::Unsigned, &[bytes, stride]);
            out.give_value(count, self.index)
        })
    }
}
