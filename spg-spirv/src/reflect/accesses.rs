//! Which variables a module may write through.

use std::collections::HashSet;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::index::{Index, Operands, arguments, code};

/// The variables, pointers and images through which something may be written.
///
/// It works back from every use that is not known to be a read, so it errs towards too many.
pub(super) fn written(index: &Index<'_>) -> HashSet<Word> {
    let arguments = arguments(index.module);
    let mut waiting: Vec<Word> = code(index.module).filter(|it| !only_reads(it)).flat_map(Operands::ids).collect();
    let mut written = HashSet::new();
    while let Some(id) = waiting.pop() {
        let Ok(source) = index.definition(id) else { continue };
        if written.insert(id) && is_handle(source, index) {
            match source.op() {
                Op::FunctionParameter => waiting.extend(arguments.get(&id).into_iter().flatten()),
                _ => waiting.extend(source.ids()),
            }
        }
    }
    written
}

/// Whether it reads, or hands a pointer or image on to something whose own uses decide.
fn only_reads(instruction: &Instruction) -> bool {
    use Op::{AccessChain, ArrayLength, CopyObject, FunctionCall, InBoundsAccessChain, Load};
    use Op::{ImageQuerySize, ImageRead, ImageTexelPointer};
    let op = instruction.op();
    matches!(op, Load | ArrayLength | ImageRead | ImageQuerySize)
        || matches!(op, AccessChain | InBoundsAccessChain | CopyObject | ImageTexelPointer | FunctionCall)
}

/// Whether a value can lead to a resource, unlike the numbers that were read from one.
fn is_handle(value: &Instruction, index: &Index<'_>) -> bool {
    let mut ty = value.result_type.and_then(|ty| index.definition(ty).ok());
    for _ in 0..super::variable::MAX_LEVELS {
        let Some(array) = ty.filter(|ty| ty.op() == Op::TypeArray) else { break };
        ty = array.id(0).and_then(|element| index.definition(element)).ok();
    }
    ty.is_some_and(|ty| matches!(ty.op(), Op::TypePointer | Op::TypeImage))
}
