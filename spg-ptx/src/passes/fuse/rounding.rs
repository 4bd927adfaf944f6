//! Keeps each stage's floats as they are in a kernel of its own.
//!
//! The GPU's compiler changes results by what it can see. It folds constants, and contracts a product into its sums
//! if it has no other use. So a stage must not see into its neighbours, or share a product with them, or lose a use
//! of one because they ignore a result. A value is hidden by an exclusive or with a zero that only the launch knows,
//! which costs one instruction and keeps every bit, those of a NaN too.

use std::collections::HashSet;

use super::text::Text;
use crate::printer::emit;
use crate::{Function, Instruction, Operand, Type};

/// How much of a stage's surroundings could change its results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Care {
    /// It has no arithmetic on floats.
    None,
    /// What it reads from cells must be hidden.
    Floats,
    /// It may contract, so all that it reads must be hidden, and all that it writes must seem to be used.
    Contractions,
}

impl Care {
    pub(super) fn of(function: &Function) -> Self {
        let mut products = HashSet::new();
        // The second round finds what comes back through a loop.
        for instruction in function.instructions.iter().chain(&function.instructions) {
            let Some((result, sources)) = instruction.operands.split_first() else { continue };
            let takes_product = sources.iter().filter_map(Operand::register).any(|it| products.contains(&it));
            match instruction.opcode() {
                "add" | "sub" if takes_product && instruction.is_unrounded() => return Self::Contractions,
                "mov" | "neg" if takes_product => products.extend(result.register()),
                _ if is_product(instruction) => products.extend(result.register()),
                _ => {}
            }
        }
        let moves = ["ld", "ldu", "st", "mov", "tex"];
        let computes = |it: &Instruction| it.types().any(Type::is_float) && !moves.contains(&it.opcode());
        // Coordinates are converted exactly.
        let is_exact = |it: &Instruction| it.opcode() == "cvt" && it.types().nth(1).is_some_and(|ty| !ty.is_float());
        let has_floats = function.instructions.iter().any(|it| computes(it) && !is_exact(it) || it.opcode() == "call");
        if has_floats { Self::Floats } else { Self::None }
    }
}

/// Whether it may be contracted into a sum. An approximate division ends in a product.
pub(super) fn is_product(instruction: &Instruction) -> bool {
    matches!(instruction.opcode(), "mul" | "div" | "sqrt" | "rsqrt" | "rcp" | "ex2" | "lg2")
        && instruction.is_unrounded()
}

/// A zero that the compiler can tell from no other number, nor from another such zero.
pub(super) struct Zero(String);

impl Zero {
    pub(super) fn new(text: &mut Text) -> Self {
        let unique = text.register(32);
        emit!(text, "mul.lo.u32 {unique}, %spg_zero, {};", 2 * text.words() + 1);
        Self(unique)
    }

    /// The same word, hidden.
    pub(super) fn hide(&self, text: &mut Text, word: &str) -> String {
        text.word("xor.b32", format!("{word}, {}", self.0))
    }

    /// Hides what a register of this many bytes holds, where the guard `when` holds.
    pub(super) fn hide_in_place(&self, text: &mut Text, when: &str, register: &str, bytes: u32) {
        let zero = match bytes * 8 {
            32 => self.0.clone(),
            bits @ (16 | 64) => text.value(bits, &format!("cvt.u{bits}.u32"), &self.0),
            _ => return,
        };
        emit!(text, "{when}xor.b{} {register}, {register}, {zero};", bytes * 8);
    }
}

/// Makes a word that a stage writes seem to be used.
pub(super) fn keep_result(text: &mut Text, when: &str, word: &str) {
    emit!(text, "{when}or.b32 %spg_results, %spg_results, {word};");
}

/// The use of all those words, which never happens.
pub(super) fn keep_results(text: &mut Text) {
    let never = text.word("and.b32", "%spg_results, %spg_zero");
    emit!(text, "setp.ne.u32 %spg_is, {never}, 0;\n@%spg_is trap;");
}
