//! Which variables a module may read or write through.

use std::collections::HashSet;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::index::{Index, Operands, arguments, code};

/// Variables, pointers and images. A use that is not known counts as both, so each errs towards too many.
pub(super) struct Accesses {
    pub(super) read: HashSet<Word>,
    pub(super) written: HashSet<Word>,
}

impl Accesses {
    pub(super) fn of(index: &Index<'_>) -> Self {
        let (mut read, mut written) = (Vec::new(), Vec::new());
        for instruction in code(index.module) {
            match instruction.op() {
                Op::ArrayLength | Op::ImageQuerySize => {}
                // These hand a pointer or an image on to something whose own uses decide.
                Op::AccessChain | Op::InBoundsAccessChain | Op::ImageTexelPointer => {}
                Op::CopyObject | Op::FunctionCall => {}
                Op::Load if is_image(instruction, index) => {}
                Op::Load | Op::ImageRead => read.extend(instruction.ids()),
                op => {
                    let only_written = usize::from(matches!(op, Op::Store | Op::ImageWrite));
                    read.extend(instruction.ids().skip(only_written));
                    written.extend(instruction.ids());
                }
            }
        }
        Self { read: with_sources(read, index), written: with_sources(written, index) }
    }
}

/// These values, and all from which the pointers and images among them come.
fn with_sources(mut waiting: Vec<Word>, index: &Index<'_>) -> HashSet<Word> {
    let arguments = arguments(index.module);
    let mut found = HashSet::new();
    while let Some(id) = waiting.pop() {
        let Ok(source) = index.definition(id) else { continue };
        if found.insert(id) && matches!(kind(source, index), Some(Op::TypePointer | Op::TypeImage)) {
            match source.op() {
                Op::FunctionParameter => waiting.extend(arguments.get(&id).into_iter().flatten()),
                _ => waiting.extend(source.ids()),
            }
        }
    }
    found
}

fn is_image(value: &Instruction, index: &Index<'_>) -> bool {
    kind(value, index) == Some(Op::TypeImage)
}

/// What a value is, or is an array of.
fn kind(value: &Instruction, index: &Index<'_>) -> Option<Op> {
    let mut ty = value.result_type.and_then(|ty| index.definition(ty).ok());
    for _ in 0..super::variable::MAX_LEVELS {
        let Some(array) = ty.filter(|ty| ty.op() == Op::TypeArray) else { break };
        ty = array.id(0).and_then(|element| index.definition(element)).ok();
    }
    ty.map(Operands::op)
}
