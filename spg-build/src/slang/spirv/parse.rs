//! A SPIR-V file as a list of instructions.

use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{Instruction, ModuleHeader};

const HEADER_WORDS: usize = 5;

#[derive(Default)]
pub(super) struct Module {
    pub(super) version: (u8, u8),
    pub(super) instructions: Vec<Instruction>,
}

/// rspirv's own loader refuses `OpExecutionModeId`, which a `[numthreads]` of specialization constants needs.
impl Consumer for Module {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.version = header.version();
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.instructions.push(instruction);
        ParseAction::Continue
    }
}

pub(super) fn module(bytes: &[u8]) -> Result<Module, String> {
    let (words, rest) = bytes.as_chunks();
    if !rest.is_empty() || words.first().copied().map(u32::from_le_bytes) != Some(rspirv::spirv::MAGIC_NUMBER) {
        return Err("it is cut short, or is another kind of file".to_owned());
    }
    // rspirv trusts each instruction's length.
    let mut next = HEADER_WORDS;
    while let Some(&first) = words.get(next) {
        next += (u32::from_le_bytes(first) as usize >> 16).max(1);
    }
    if next != words.len() {
        return Err("it ends in the middle of an instruction".to_owned());
    }
    let mut module = Module::default();
    rspirv::binary::parse_bytes(bytes, &mut module).map_err(|error| error.to_string())?;
    Ok(module)
}
