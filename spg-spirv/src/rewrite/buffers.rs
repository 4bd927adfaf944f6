//! Accesses to arrays of buffers, whose elements are now separate bindings, and the true lengths of buffers.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use spg_abi::Class;

use super::context::Context;
use super::emit::{Emitter, ids};
use crate::error::{Error, Result};
use crate::index::Operands;
use crate::layout::Placed;

/// What stands for an instruction in the new module, if anything.
pub(super) fn rewrite(access: Instruction, context: &Context<'_>, out: &mut Emitter) -> Result<Option<Instruction>> {
    let op = access.op();
    let buffer = |pointer: Word| {
        let path = context.index.path(pointer).ok()?;
        let placed = context.layout.placed.get(&path.root)?;
        let is_changed = op == Op::ArrayLength || !placed.variable.levels.is_empty();
        (is_changed && placed.variable.class != StorageClass::UniformConstant).then_some((placed, path.indices))
    };
    let Some((placed, indices)) = access.ids().find_map(buffer) else { return Ok(Some(access)) };
    let is_access = matches!(op, Op::Load | Op::Store | Op::ArrayLength) || access.is_atomic();
    if matches!(op, Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
        // The access that ends the chain takes all its steps.
        Ok(None)
    } else if is_access && indices.len() >= placed.variable.levels.len() {
        select(&access, placed, &indices, context, out).map(Some)
    } else {
        let name = &context.layout.bindings[placed.bindings.start].name;
        let cause = format!("it copies the array that holds `{name}`, or passes it on");
        Err(Error::Unsupported(cause, "index it where it is used"))
    }
}

fn select(
    access: &Instruction,
    placed: &Placed,
    indices: &[Word],
    context: &Context<'_>,
    out: &mut Emitter,
) -> Result<Instruction> {
    let levels = &placed.variable.levels;
    out.begin(access.result_type);
    let mut element = out.uint(0);
    for (&(_, length), &at) in levels.iter().zip(indices) {
        let length = out.uint(length);
        let at = out.import_value(at)?;
        element = out.apply(Op::IMul, Class::Unsigned, &[element, length]);
        element = out.apply(Op::IAdd, Class::Unsigned, &[element, at]);
    }
    let first = placed.bindings.start;
    let elements: Vec<u32> = placed.reach(indices, context.index).map(|at| (at - first) as u32).collect();
    out.switch(element.id, &elements, |out, element| {
        let binding = first + element as usize;
        if access.op() == Op::ArrayLength {
            return count_elements(access, binding, context, out);
        }
        let mut chain = vec![context.resources[binding].0];
        for &at in &indices[levels.len()..] {
            chain.push(out.import(at)?);
        }
        let pointer = out.expression(Op::AccessChain, context.index.type_of(access.id(0)?)?, ids(chain));
        let mut operands = access.operands.clone();
        for id in operands.iter_mut().skip(1).filter_map(Operand::id_ref_any_mut) {
            *id = out.import(*id)?;
        }
        operands[0] = Operand::IdRef(pointer);
        let result = out.instruction(access.op(), access.result_type, operands);
        out.give(result);
        Ok(())
    })?;
    Ok(out.end(access.result_id))
}

/// The device would count the padding, since a binding is a multiple of 4 bytes long and never empty.
fn count_elements(query: &Instruction, binding: usize, context: &Context<'_>, out: &mut Emitter) -> Result<()> {
    let (_, block) = context.resources[binding];
    let member = query.literal(1)?;
    let array = context.index.definition(block)?.id(member as usize)?;
    let stride = out.uint(context.index.number((array, None), Decoration::ArrayStride)?);
    let start = out.uint(context.index.number((block, Some(member)), Decoration::Offset)?);
    let end = context.length(binding, out);
    out.when(Op::ULessThan, [start, end], |out| {
        let bytes = out.apply(Op::ISub, Class::Unsigned, &[end, start]);
        let count = out.apply(Op::UDiv, Class::Unsigned, &[bytes, stride]);
        out.give_value(count)
    })
}
