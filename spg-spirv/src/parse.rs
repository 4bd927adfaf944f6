//! From bytes to a module.

use std::collections::HashMap;

use rspirv::dr::{self, Module};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::error::{Result, malformed};
use crate::stand_ins;

const HEADER_WORDS: usize = 5;

/// What is left of each call of `printf`.
pub(crate) const PRINT: Op = Op::Nop;

/// Loads a module with its names, and without other debug information, which older tools refuse.
///
/// rspirv trusts lengths and nested opcodes, so those are checked on the way.
pub(crate) fn module(code: &[u8]) -> Result<Module> {
    let is_swapped = code.starts_with(&MAGIC_NUMBER.to_be_bytes());
    let read = if is_swapped { u32::from_be_bytes } else { u32::from_le_bytes };
    let (words, odd_bytes) = code.as_chunks();
    let words: Vec<u32> = words.iter().copied().map(read).collect();
    let (Some((header @ [MAGIC_NUMBER, ..], mut rest)), []) = (words.split_at_checked(HEADER_WORDS), odd_bytes) else {
        return Err(malformed("it is cut short, or is another kind of file"));
    };

    let mut kept = header.to_vec();
    let mut non_semantic = HashMap::new();
    while let Some(&first) = rest.first() {
        let Some((instruction @ [_, operands @ ..], after)) = rest.split_at_checked(first as usize >> 16) else {
            return Err(malformed("an instruction is cut short"));
        };
        rest = after;
        match (opcode(first)?, operands) {
            (Op::Source | Op::SourceContinued | Op::SourceExtension | Op::String, _) => {}
            (Op::Line | Op::NoLine | Op::ModuleProcessed | Op::Nop, _) => {}
            (Op::ExtInstImport, [id, name @ ..]) if starts_with(name, "NonSemantic.") => {
                non_semantic.insert(*id, starts_with(name, "NonSemantic.DebugPrintf"));
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, _, set, ..]) if non_semantic.contains_key(set) => {
                kept.extend(non_semantic[set].then_some(1 << 16 | PRINT as u32));
            }
            (Op::SpecConstantOp, &[_, _, inner, ..])
                if matches!(opcode(inner)?, Op::Constant | Op::SpecConstant | Op::SpecConstantOp | Op::Switch) =>
            {
                return Err(malformed("a specialization constant has an impossible operation"));
            }
            // rspirv loads only the older opcode, whose operands are read alike.
            (Op::ExecutionModeId, _) => {
                kept.push(first & !0xffff | Op::ExecutionMode as u32);
                kept.extend(operands);
            }
            _ => kept.extend(instruction),
        }
    }
    let mut module = dr::load_words(kept).map_err(malformed)?;
    stand_ins::substitute(&mut module);
    Ok(module)
}

fn opcode(word: u32) -> Result<Op> {
    Op::from_u32(word & 0xffff).ok_or_else(|| malformed(format!("unknown opcode {}", word & 0xffff)))
}

fn starts_with(string: &[u32], start: &str) -> bool {
    string.iter().flat_map(|word| word.to_le_bytes()).take(start.len()).eq(start.bytes())
}
