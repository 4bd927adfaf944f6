//! What a shader asks of a device, besides its capabilities.

use std::collections::{BTreeSet, HashMap};

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass};
use spg_abi::Class;

use crate::index::{Index, Operands, code, globals};

/// Vulkan's names for the features that its atomics need, which differ with the memory that they work on.
pub(super) fn atomic_features(index: &Index<'_>) -> BTreeSet<String> {
    let feature = |atomic: &Instruction| {
        let (class, ty) = index.pointee(atomic.id(0).ok()?).ok()?;
        let (scalar, _) = index.numeric(ty).ok()?;
        let memory = match class {
            StorageClass::Workgroup => "Shared",
            StorageClass::Image => "Image",
            _ => "Buffer",
        };
        let operation = match atomic.op() {
            Op::AtomicFAddEXT => "AtomicAdd",
            Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
            _ => "Atomics",
        };
        let number = if scalar.class() == Class::Float { "Float" } else { "Int" };
        let bits = 8 * scalar.size();
        ((number, bits) != ("Int", 32)).then(|| format!("shader{memory}{number}{bits}{operation}"))
    };
    code(index.module).filter(|it| it.is_atomic()).filter_map(feature).collect()
}

pub(super) fn shared_bytes(index: &Index<'_>) -> u64 {
    // The parts of a type come before it, and a variable comes after its type.
    let mut sizes = HashMap::new();
    for global in &index.module.types_global_values {
        let mut parts = global.ids().chain(global.result_type).map(|id| sizes.get(&id).copied().unwrap_or(0_u64));
        let count = global.literal(1).ok().or_else(|| index.constant(global.ids().nth(1)?));
        let size = match global.op() {
            Op::TypeBool => 1,
            Op::TypeInt | Op::TypeFloat => u64::from(global.literal(0).unwrap_or(0) / 8),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray => {
                parts.next().unwrap_or(0).saturating_mul(count.unwrap_or(0).into())
            }
            Op::TypeStruct | Op::TypePointer | Op::Variable => parts.fold(0, u64::saturating_add),
            _ => 0,
        };
        sizes.extend(global.result_id.map(|id| (id, size)));
    }
    let shared = globals(index.module).filter(|&(_, class)| class == StorageClass::Workgroup);
    shared.map(|(id, _)| sizes[&id]).fold(0, u64::saturating_add)
}
