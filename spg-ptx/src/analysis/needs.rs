//! What a kernel needs beyond an ordinary launch.

use std::collections::HashSet;

use super::program::{Call, Program};
use crate::{Function, Instruction, Module, Operand, Position};

/// Whether the size of its stack is known only as it runs: it may recurse, or it calls `alloca`.
pub fn stack_grows(module: &Module, kernel: &Function) -> bool {
    let program = Program::with_indirect_calls(module, kernel);
    let mut instructions = program.functions.iter().flat_map(|function| &function.instructions);
    instructions.any(|instruction| instruction.opcode() == "alloca") || recurses(module, &program)
}

/// Takes away, from the kernel down, each function that none of the others calls. Only circles and what they call stay.
fn recurses(module: &Module, program: &Program<'_>) -> bool {
    let addressed: Vec<usize> = module.addressed_functions().filter_map(|name| program.index(name)).collect();
    let callees = |caller: &&Function| {
        let calls = || caller.instructions.iter().filter_map(Call::of);
        let mut callees: HashSet<usize> = calls().filter_map(|call| program.index(call.name?)).collect();
        if calls().any(|call| call.name.is_none()) {
            callees.extend(&addressed);
        }
        callees
    };
    let callees: Vec<_> = program.functions.iter().map(callees).collect();
    let mut callers = vec![0_usize; callees.len()];
    callees.iter().flatten().for_each(|&callee| callers[callee] += 1);
    let mut uncalled = vec![0];
    while let Some(caller) = uncalled.pop() {
        for &callee in &callees[caller] {
            callers[callee] -= 1;
            if callers[callee] == 0 {
                uncalled.push(callee);
            }
        }
    }
    callers.iter().any(|&count| count > 0)
}

/// A `grid.sync()` of cooperative groups.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GridSync<'a> {
    /// The user's line, if the PTX has line numbers.
    pub position: Option<Position<'a>>,
}

/// Finds the trap that `grid.sync()` runs into unless a cooperative launch has put its workspace in `%envreg1`.
pub fn grid_sync<'a>(module: &'a Module, kernel: &'a Function) -> Option<GridSync<'a>> {
    let functions = Program::with_indirect_calls(module, kernel).functions;
    let instructions = || functions.iter().flat_map(|&it| it.instructions.iter().map(move |one| (it, one)));
    let is_workspace = |operand: &Operand| matches!(operand, Operand::Special(name) if &**name == "%envreg1");
    instructions().find(|(_, instruction)| instruction.operands.iter().any(is_workspace))?;

    let is_its_trap = |&(function, instruction): &(&'a Function, &Instruction)| {
        let innermost = module.positions(function, instruction).next();
        instruction.opcode() == "trap" && innermost.is_none_or(|it| it.path.contains("cooperative_groups"))
    };
    let (function, trap) = instructions().find(is_its_trap)?;
    Some(GridSync { position: module.user_position(function, trap) })
}
