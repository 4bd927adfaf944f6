//! The structure that the rewriter and a driver's parser rely on.
//!
//! This catches damaged files. It is not a full validator: a shader is trusted like any other native code.

use std::collections::HashSet;

use rspirv::dr::{Function, Instruction, Module};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use crate::error::{Error, Result, malformed};
use crate::index::{Index, Operands};

/// The most ids that SPIR-V allows.
const ID_LIMIT: u32 = 0x3f_ffff;

pub(crate) fn structure(module: &Module) -> Result<()> {
    let bound = module.header.as_ref().map_or(0, |header| header.bound);
    require(bound <= ID_LIMIT, "too many ids")?;
    require(module.memory_model.is_some(), "no memory model")?;
    let mut defined = HashSet::new();
    for id in module.all_inst_iter().filter_map(|instruction| instruction.result_id) {
        require(id != 0 && id < bound && defined.insert(id), "an id is out of range or defined twice")?;
    }

    let index = Index::new(module);
    let mut globals: HashSet<Word> = module.ext_inst_imports.iter().filter_map(|import| import.result_id).collect();
    for global in &module.types_global_values {
        if global.op() == Op::TypeForwardPointer {
            return Err(Error::Unsupported("it uses pointers to device memory".into(), "declare a buffer"));
        }
        require(global.ids().chain(global.result_type).all(|id| globals.contains(&id)), "a type is not defined")?;
        types(global, &index)?;
        globals.extend(global.result_id);
    }
    module.functions.iter().try_for_each(|function| body(function, &globals, &index))
}

fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(fault)) }
}

/// Checks that every value is defined before its use, in the same function, and that branches stay in it.
fn body(function: &Function, globals: &HashSet<Word>, index: &Index<'_>) -> Result<()> {
    require(!function.blocks.is_empty(), "a function has no body")?;
    let definition = function.def.as_ref().ok_or_else(|| malformed("a function has no start"))?;
    let signature = index.definition(definition.id(1)?)?;
    let declared = [definition].into_iter().chain(&function.parameters).filter_map(|it| it.result_type);
    require(signature.op() == Op::TypeFunction && signature.ids().eq(declared), "a function belies its type")?;

    let all: HashSet<Word> = function.all_inst_iter().filter_map(|instruction| instruction.result_id).collect();
    let is_label = |id: Word| all.contains(&id) && index.opcode(id) == Some(Op::Label);
    let mut earlier = HashSet::new();
    for instruction in function.all_inst_iter() {
        let op = instruction.op();
        for (position, id) in instruction.ids().enumerate() {
            let is_value = |locals: &HashSet<Word>| {
                (locals.contains(&id) || globals.contains(&id))
                    && index.type_of(id).is_ok()
                    && index.opcode(id) != Some(Op::Function)
            };
            let fits = match (op, position) {
                (Op::Function, _) => true,
                (Op::Branch | Op::SelectionMerge | Op::LoopMerge, _) | (Op::BranchConditional | Op::Switch, 1..) => {
                    is_label(id)
                }
                (Op::Phi, _) if position % 2 == 1 => is_label(id),
                (Op::Phi, _) => is_value(&all),
                (Op::FunctionCall, 0) => index.opcode(id) == Some(Op::Function),
                (Op::ExtInst, 0) => index.opcode(id) == Some(Op::ExtInstImport),
                _ => is_value(&earlier),
            };
            if !fits {
                return Err(malformed(format!("Op{} cannot use %{id}", instruction.class.opname)));
            }
        }
        types(instruction, index)?;
        earlier.extend(instruction.result_id);
    }
    Ok(())
}

/// Checks the types of what declares, addresses or passes memory.
fn types(instruction: &Instruction, index: &Index<'_>) -> Result<()> {
    let is_type = |id: Word| index.opcode(id).is_some_and(Op::is_type);
    let pointee = |position: usize| index.pointee(instruction.id(position)?).map(|(_, ty)| ty);
    let result = instruction.result_id.unwrap_or(0);
    let fits = match instruction.op() {
        Op::TypeInt => matches!(instruction.literal(0)?, 8 | 16 | 32 | 64) && instruction.literal(1)? <= 1,
        Op::TypeFloat => matches!(instruction.literal(0)?, 16 | 32 | 64),
        Op::TypeVector | Op::TypeMatrix => is_type(instruction.id(0)?) && matches!(instruction.literal(1)?, 2..=4),
        Op::TypeArray if index.constant(instruction.id(1)?) == Some(0) => {
            return Err(Error::Unsupported("it has an array of no elements".into(), "give it a length of 1 or more"));
        }
        Op::TypeArray => is_type(instruction.id(0)?),
        Op::TypeStruct | Op::TypePointer | Op::TypeRuntimeArray | Op::TypeFunction => instruction.ids().all(is_type),
        Op::Variable => {
            use StorageClass::{Generic, StorageBuffer, Uniform, UniformConstant};
            let (class, _) = index.pointee(result)?;
            if matches!(class, Uniform | UniformConstant | StorageBuffer) {
                index.number((result, None), Decoration::Binding)?;
            }
            instruction.operands[0] == class.into() && class != Generic
        }
        Op::Load => instruction.result_type == Some(pointee(0)?),
        Op::Store => index.type_of(instruction.id(1)?)? == pointee(0)?,
        Op::AccessChain | Op::InBoundsAccessChain => {
            let reached = instruction.ids().skip(1).try_fold(pointee(0)?, |ty, at| part(ty, at, index))?;
            index.pointee(result)?.1 == reached
        }
        Op::FunctionCall => {
            let signature = index.definition(index.definition(instruction.id(0)?)?.id(1)?)?;
            let given = instruction.ids().skip(1).map(|argument| index.type_of(argument).unwrap_or(0));
            signature.ids().eq(instruction.result_type.into_iter().chain(given))
        }
        _ => true,
    };
    if fits && instruction.result_type.is_none_or(is_type) {
        return Ok(());
    }
    Err(malformed(format!("Op{} has the wrong types", instruction.class.opname)))
}

/// The type that an access chain reaches from `ty` by one index.
fn part(ty: Word, at: Word, index: &Index<'_>) -> Result<Word> {
    let composite = index.definition(ty)?;
    match composite.op() {
        Op::TypeStruct => composite.id(index.constant(at).map_or(usize::MAX, |member| member as usize)),
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector | Op::TypeMatrix => composite.id(0),
        _ => Err(malformed("an access chain leads into a scalar")),
    }
}
