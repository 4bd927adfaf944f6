//! The body of a fused kernel while it is written, with a fresh register for each value.

use std::fmt::{self, Display};

use crate::printer::emit;

#[derive(Default)]
pub(super) struct Text {
    pub(super) statements: String,
    /// How many registers there are of 16, 32 and 64 bits.
    registers: [u32; 3],
}

impl Text {
    /// A new register.
    pub(super) fn register(&mut self, bits: u32) -> String {
        let count = &mut self.registers[(bits / 32) as usize];
        *count += 1;
        format!("%spg_b{bits}_{}", *count - 1)
    }

    /// The result of an instruction, given without its destination.
    pub(super) fn value(&mut self, bits: u32, mnemonic: &str, sources: impl Display) -> String {
        let result = self.register(bits);
        emit!(self, "{mnemonic} {result}, {sources};");
        result
    }

    /// As [`value`](Self::value), for 32 bits.
    pub(super) fn word(&mut self, mnemonic: &str, sources: impl Display) -> String {
        self.value(32, mnemonic, sources)
    }

    /// How many registers of 32 bits there are so far.
    pub(super) fn words(&self) -> u32 {
        self.registers[1]
    }

    /// The statements so far. Those that follow start anew.
    pub(super) fn take(&mut self) -> String {
        std::mem::take(&mut self.statements)
    }

    pub(super) fn finish(self) -> String {
        let kinds = [16, 32, 64].into_iter().zip(self.registers).filter(|&(_, count)| count > 0);
        kinds.map(|(bits, count)| format!(".reg .b{bits} %spg_b{bits}_<{count}>;\n")).chain([self.statements]).collect()
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.statements.write_str(text)
    }
}
