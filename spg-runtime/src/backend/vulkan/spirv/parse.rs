//! From bytes to a module that holds one compute entry point and only what that needs.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{self, Function, Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, MAGIC_NUMBER, Op, Word};

use super::index::{Index, Operands};
use super::{Result, malformed};

const HEADER_WORDS: usize = 5;

/// Loads the module, less its debug information, other entry points, and functions and variables that are not used.
pub(super) fn entry_point(code: &[u8], symbol: &str) -> Result<Module> {
    let mut module = dr::load_words(plain_words(code)?).map_err(malformed)?;
    module.entry_points.retain(|entry| {
        matches!(&entry.operands[..], [Operand::ExecutionModel(ExecutionModel::GLCompute), _, Operand::LiteralString(name), ..]
            if name == symbol)
    });
    module.entry_points.truncate(1);
    let Some(entry) = module.entry_points.first_mut() else {
        return Err(format!("its SPIR-V has no compute entry point named `{symbol}`"));
    };
    entry.operands[2] = "main".into();
    let main = entry.id(1)?;
    module.execution_modes.retain(|mode| mode.id(0) == Ok(main));

    let reached = reached_functions(&module.functions, main)?;
    module.functions.retain(|function| function.def_id().is_some_and(|id| reached.contains(&id)));
    let users = module.functions.iter().flat_map(Function::all_inst_iter).chain(&module.types_global_values);
    let used: HashSet<Word> = users.flat_map(Operands::ids).collect();
    module
        .types_global_values
        .retain(|global| global.class.opcode != Op::Variable || global.result_id.is_some_and(|id| used.contains(&id)));
    drop_dangling(&mut module);
    Ok(module)
}

/// Removes the decorations and interface entries of ids that are gone.
pub(super) fn drop_dangling(module: &mut Module) {
    let defined: HashSet<Word> = module.all_inst_iter().filter_map(|instruction| instruction.result_id).collect();
    module.annotations.retain(|annotation| annotation.ids().all(|id| defined.contains(&id)));
    for entry in &mut module.entry_points {
        entry.operands.retain(|operand| operand.id_ref_any().is_none_or(|id| defined.contains(&id)));
    }
}

/// The size of a workgroup, which is restated in literals since constants there need a device feature.
pub(super) fn settle_workgroup(module: &mut Module) -> Result<[u32; 3]> {
    let index = Index::new(module);
    let is_size = |mode: &Instruction| {
        matches!(
            mode.operands.get(1),
            Some(Operand::ExecutionMode(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId))
        )
    };
    // A constant that is decorated as the size overrides the execution mode.
    let built_in = [Decoration::BuiltIn.into(), BuiltIn::WorkgroupSize.into()];
    let constant = module.annotations.iter().find(|annotation| annotation.operands.ends_with(&built_in));
    let sides = match constant {
        Some(annotation) => &index.definition(annotation.id(0)?)?.operands[..],
        None => module.execution_modes.iter().find(|mode| is_size(mode)).map_or(&[][..], |mode| &mode.operands[2..]),
    };
    let side = |operand: &Operand| match *operand {
        Operand::LiteralBit32(side) => Some(side),
        Operand::IdRef(id) => index.constant(id),
        _ => None,
    };
    let sides: Option<Vec<u32>> = sides.iter().map(|operand| side(operand).filter(|&side| side > 0)).collect();
    let size: [u32; 3] = sides.and_then(|sides| sides.try_into().ok()).ok_or_else(|| malformed("no workgroup size"))?;

    let mut operands = vec![module.entry_points[0].operands[1].clone(), ExecutionMode::LocalSize.into()];
    operands.extend(size.map(Operand::LiteralBit32));
    module.execution_modes.retain(|mode| !is_size(mode));
    module.execution_modes.push(Instruction::new(Op::ExecutionMode, None, None, operands));
    Ok(size)
}

/// The module's words without debug information, which names languages that older tools refuse, and without what
/// rspirv's parser would panic on.
fn plain_words(code: &[u8]) -> Result<Vec<u32>> {
    const DEBUG: [Op; 10] = [
        Op::Source,
        Op::SourceContinued,
        Op::SourceExtension,
        Op::String,
        Op::Name,
        Op::MemberName,
        Op::Line,
        Op::NoLine,
        Op::ModuleProcessed,
        Op::Nop,
    ];
    let (words, []) = code.as_chunks() else { return Err(malformed("its length is no multiple of 4")) };
    let read = if code.starts_with(&MAGIC_NUMBER.to_be_bytes()) { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = words.iter().copied().map(read).collect();
    let Some((header @ [MAGIC_NUMBER, ..], mut rest)) = words.split_at_checked(HEADER_WORDS) else {
        return Err(malformed("it has no SPIR-V header"));
    };

    let mut kept = header.to_vec();
    let mut non_semantic = HashSet::new();
    while let Some(&first) = rest.first() {
        let Some((instruction @ [_, operands @ ..], after)) = rest.split_at_checked(first as usize >> 16) else {
            return Err(malformed("an instruction is cut short"));
        };
        rest = after;
        let op = Op::from_u32(first & 0xffff).ok_or_else(|| malformed(format!("unknown opcode {}", first & 0xffff)))?;
        match (op, operands) {
            (op, _) if DEBUG.contains(&op) => {}
            (Op::ExtInstImport, [id, name @ ..]) if bytemuck::cast_slice(name).starts_with(b"NonSemantic.") => {
                non_semantic.insert(*id);
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, _, set, ..]) if non_semantic.contains(set) => {}
            (Op::SpecConstantOp, [_, _, inner, ..])
                if Op::from_u32(inner & 0xffff).is_none_or(|op| {
                    matches!(op, Op::Constant | Op::SpecConstant | Op::SpecConstantOp | Op::Switch)
                }) =>
            {
                return Err(malformed("a specialisation constant has an impossible operation"));
            }
            // rspirv loads only the older opcode, whose operands are read alike.
            (Op::ExecutionModeId, _) => {
                kept.push(first & !0xffff | Op::ExecutionMode as u32);
                kept.extend(operands);
            }
            _ => kept.extend(instruction),
        }
    }
    Ok(kept)
}

/// The functions that `main` calls at any depth, and itself. Recursion, which Vulkan forbids, is an error.
fn reached_functions(functions: &[Function], main: Word) -> Result<HashSet<Word>> {
    let by_id: HashMap<_, _> = functions.iter().filter_map(|function| Some((function.def_id()?, function))).collect();
    let callees = |id: Word| -> Result<Vec<Word>> {
        let function = by_id.get(&id).ok_or_else(|| malformed(format!("function %{id} is missing")))?;
        function.all_inst_iter().filter(|call| call.class.opcode == Op::FunctionCall).map(|call| call.id(0)).collect()
    };
    let (mut entered, mut left) = (HashSet::from([main]), HashSet::new());
    let mut stack = vec![(main, callees(main)?)];
    while let Some((caller, waiting)) = stack.last_mut() {
        match waiting.pop() {
            Some(callee) if entered.insert(callee) => stack.push((callee, callees(callee)?)),
            Some(callee) if left.contains(&callee) => {}
            Some(_) => return Err("it is recursive, which Vulkan forbids; use a loop".to_owned()),
            None => {
                left.insert(*caller);
                stack.pop();
            }
        }
    }
    Ok(left)
}
