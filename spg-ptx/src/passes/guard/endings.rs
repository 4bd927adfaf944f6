//! Sends a thread whose check has failed to the report wherever it would end, or might never.

use super::checks::begin;
use super::report::{EXIT, MAX_ROUNDS, RETURN};
use crate::analysis::Call;
use crate::printer::{Edits, Names, emit};
use crate::{Function, Instruction, Operand};

/// Whether it has a trap or an `assert`.
pub(super) fn may_trap(function: &Function) -> bool {
    let asserts = |it| Call::of(it).is_some_and(|call| call.name == Some("__assertfail"));
    function.instructions.iter().any(|it| it.opcode() == "trap" || asserts(it))
}

/// The zeros of a skipped read must neither lose the device nor hang it.
///
/// Other functions do not learn of the failure. So where any of them `may_trap`, the thread does not get there.
pub(super) fn report_at_ends(edits: &mut Edits, function: &Function, names: &Names<'_>, may_trap: bool) {
    for (at, instruction) in function.instructions.iter().enumerate() {
        let (place, label) = match (instruction.opcode(), Call::of(instruction)) {
            ("ret", _) if !may_trap => (at, RETURN),
            ("ret" | "exit" | "trap", _) => (at, EXIT),
            (_, Some(call)) if may_trap => (start_of_call(&function.instructions[..at], &call), EXIT),
            _ if instruction.operands.iter().flat_map(Operand::labels).any(|&target| target <= at) => {
                let out = edits.before.entry(at).or_default();
                emit!(out, "@!%spg_fine add.u32 %spg_rounds, %spg_rounds, 1;");
                emit!(out, "setp.gt.u32 %spg_is, %spg_rounds, {MAX_ROUNDS};\n@%spg_is bra {EXIT};");
                continue;
            }
            _ => continue,
        };
        let out = edits.before.entry(place).or_default();
        begin(out, names, instruction.guard.filter(|_| place == at));
        emit!(out, "@%spg_fine mov.pred %spg_go, 0;\n@%spg_go bra {label};");
    }
}

/// No branch may come between a call and the stores of its arguments.
fn start_of_call(earlier: &[Instruction], call: &Call<'_>) -> usize {
    let sets_argument = |(_, it): &(usize, &Instruction)| {
        let target = it.operands.first().and_then(Operand::symbol);
        target.is_some() && call.arguments.iter().any(|argument| argument.symbol() == target)
    };
    let since_last_call = earlier.iter().enumerate().rev().take_while(|(_, it)| it.opcode() != "call");
    since_last_call.filter(sets_argument).last().map_or(earlier.len(), |(at, _)| at)
}
