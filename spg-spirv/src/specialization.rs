//! Specialization constants: what they are, and giving them other values.

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, Word};
use spg_abi::{Class, Field, Scalar, Specialization, Type};

use crate::index::{Index, Operands};

/// The constants of a module, for the entry point whose function is `main`.
pub(crate) fn constants(main: Word, index: &Index<'_>) -> Vec<Specialization> {
    let sides = index.workgroup_sides(main).unwrap_or_default();
    let constant = |definition: &Instruction| {
        let (id, scalar) = identify(definition, index)?;
        let target = definition.result_id?;
        let bits = match (definition.op(), definition.operands.first()) {
            (_, Some(&Operand::LiteralBit32(bits))) => bits.into(),
            (_, Some(&Operand::LiteralBit64(bits))) => bits,
            (op, _) => u64::from(op == Op::SpecConstantTrue),
        };
        let ty = Type::Vector { scalar, lanes: 1, lane_size: scalar.size() };
        Some(Specialization {
            id,
            field: Field::bare(index.name((target, None)), 0, ty),
            value: Some(bits & u64::MAX >> unused_bits(scalar)),
            axes: (0..3).filter(|&axis| sides.get(axis) == Some(&Operand::IdRef(target))).collect(),
        })
    };
    index.module.types_global_values.iter().filter_map(constant).collect()
}

/// Makes these values the module's defaults.
pub(crate) fn apply(module: &mut Module, values: &[Specialization]) {
    let index = Index::new(module);
    let changed = |old: &Instruction| {
        let (id, scalar) = identify(old, &index)?;
        let bits = values.iter().find(|it| it.id == id)?.value? << unused_bits(scalar);
        let bits = match scalar.class() {
            Class::Signed => (bits.cast_signed() >> unused_bits(scalar)).cast_unsigned(),
            _ => bits >> unused_bits(scalar),
        };
        let (op, operands) = match (scalar, bits) {
            (Scalar::Bool, 0) => (Op::SpecConstantFalse, Vec::new()),
            (Scalar::Bool, _) => (Op::SpecConstantTrue, Vec::new()),
            _ if scalar.size() == 8 => (Op::SpecConstant, vec![bits.into()]),
            _ => (Op::SpecConstant, vec![(bits as u32).into()]),
        };
        Some(Instruction::new(op, old.result_type, old.result_id, operands))
    };
    let globals = module.types_global_values.iter().map(|old| changed(old).unwrap_or_else(|| old.clone()));
    module.types_global_values = globals.collect();
}

/// The number and the type of a specialization constant.
fn identify(definition: &Instruction, index: &Index<'_>) -> Option<(u32, Scalar)> {
    let scalar = match definition.op() {
        Op::SpecConstantTrue | Op::SpecConstantFalse => Scalar::Bool,
        Op::SpecConstant => index.numeric(definition.result_type?).ok()?.0,
        _ => return None,
    };
    Some((index.number((definition.result_id?, None), Decoration::SpecId).ok()?, scalar))
}

fn unused_bits(scalar: Scalar) -> usize {
    64 - 8 * scalar.size()
}
