//! NVIDIA's driver reads the wrong bytes for a computed index into a uniform array of one element. So that gets zero.
//!
//! slangc often copies the array to a variable first, and the driver sees through the copy.

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::index::{self, Index, Operands};

pub(super) fn index_by_zero(module: &mut Module) {
    let index = Index::new(module);
    let found: Vec<_> = index::code(module).map(|it| computed_indices(it, &index).unwrap_or_default()).collect();
    let Some(header) = &mut module.header else { return };
    let code = module.functions.iter_mut().flat_map(Function::all_inst_iter_mut);
    for (chain, places) in code.zip(found) {
        for (position, ty) in places {
            module.types_global_values.push(Instruction::new(Op::ConstantNull, Some(ty), Some(header.bound), vec![]));
            chain.operands[position] = Operand::IdRef(header.bound);
            header.bound += 1;
        }
    }
}

/// The position and the type of each such index of an access chain.
fn computed_indices(chain: &Instruction, index: &Index<'_>) -> Option<Vec<(usize, u32)>> {
    let base = chain.id(0).ok().filter(|_| matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain))?;
    let (class, mut ty) = index.pointee(base).ok()?;
    let may_be_uniform = |array: u32| match class {
        StorageClass::Uniform | StorageClass::PushConstant => index.has((array, None), Decoration::ArrayStride),
        _ => matches!(class, StorageClass::Function | StorageClass::Private),
    };
    let mut found = Vec::new();
    for (position, step) in chain.ids().enumerate().skip(1) {
        let outer = index.definition(ty).ok()?;
        let is_lone = outer.op() == Op::TypeArray && index.constant(outer.id(1).ok()?) == Some(1);
        if is_lone && may_be_uniform(ty) && index.constant(step).is_none() {
            found.push((position, index.type_of(step).ok()?));
        }
        let member = if outer.op() == Op::TypeStruct { index.constant(step)? } else { 0 };
        ty = outer.id(member as usize).ok()?;
    }
    Some(found)
}
