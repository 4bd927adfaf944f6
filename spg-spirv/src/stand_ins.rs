//! Pointers and unusual floats that a module declares and never touches.
//!
//! One such member would keep its whole block from being bound, so integers take their place.

use std::collections::HashSet;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{AddressingModel, Capability, Op, StorageClass};

use crate::index::Operands;

const EXTENSIONS: [&str; 3] = ["SPV_KHR_physical_storage_buffer", "SPV_KHR_bfloat16", "SPV_EXT_float8"];

fn is_unusual(ty: &Instruction) -> bool {
    match ty.op() {
        Op::TypePointer => ty.operands[0] == StorageClass::PhysicalStorageBuffer.into(),
        // A second operand names another encoding, such as bfloat16.
        Op::TypeFloat => ty.operands.len() > 1,
        _ => false,
    }
}

/// Changes nothing if the module has a value of any such type.
pub(crate) fn substitute(module: &mut Module) {
    let mut unusual = HashSet::new();
    for ty in &module.types_global_values {
        let has_such_lanes =
            matches!(ty.op(), Op::TypeVector | Op::TypeMatrix) && ty.ids().any(|it| unusual.contains(&it));
        unusual.extend(ty.result_id.filter(|_| is_unusual(ty) || has_such_lanes));
    }
    let is_used = module.all_inst_iter().filter_map(|it| it.result_type).any(|ty| unusual.contains(&ty));
    let Some(header) = module.header.as_mut().filter(|_| !unusual.is_empty() && !is_used) else { return };
    let uint = header.bound;
    header.bound = uint.saturating_add(1);

    let integer = |id, bits: Operand| Instruction::new(Op::TypeInt, None, id, vec![bits, 0_u32.into()]);
    let stand_in = |ty: Instruction| match ty.op() {
        Op::TypePointer => {
            Instruction::new(Op::TypeVector, None, ty.result_id, vec![Operand::IdRef(uint), 2_u32.into()])
        }
        _ => integer(ty.result_id, ty.operands[0].clone()),
    };
    // They go first, since a pointer may be declared after its use.
    let types = &mut module.types_global_values;
    let mut stand_ins = vec![integer(Some(uint), 32_u32.into())];
    stand_ins.extend(types.extract_if(.., |ty| is_unusual(ty)).map(stand_in));
    types.splice(..0, stand_ins);
    types.retain(|ty| ty.op() != Op::TypeForwardPointer);

    module.annotations.retain(|annotation| !annotation.id(0).is_ok_and(|id| unusual.contains(&id)));
    module.extensions.retain(|it| !EXTENSIONS.contains(&it.operands[0].unwrap_literal_string()));
    module.memory_model.iter_mut().for_each(|model| model.operands[0] = AddressingModel::Logical.into());
    for capability in module.capabilities.iter_mut().map(|it| &mut it.operands[0]) {
        *capability = match capability.unwrap_capability() {
            Capability::PhysicalStorageBufferAddresses => Capability::Shader.into(),
            Capability::BFloat16TypeKHR => Capability::Int16.into(),
            Capability::Float8EXT => Capability::Int8.into(),
            other => other.into(),
        };
    }
}
