//! Whether the data that a kernel reads can decide which elements it writes.

use spg_ptx::{Base, Function, Instruction, Operand, Symbol};

use super::slots::visit_registers;

/// Whether its result comes from memory, and not from the launch's arguments and geometry.
fn gives_data(function: &Function, instruction: &Instruction) -> bool {
    let is_argument = function.is_entry
        && matches!(instruction.operands.get(1), Some(Operand::Address(Base::Symbol(Symbol::Param(_)), _)));
    !is_argument && matches!(instruction.opcode(), "ld" | "ldu" | "atom" | "tex" | "tld4" | "suld" | "call")
}

fn is_store(instruction: &Instruction) -> bool {
    let is_private =
        instruction.modifiers().any(|it| ["shared", "local", "param"].iter().any(|space| it.starts_with(space)));
    matches!(instruction.opcode(), "st" | "atom" | "red") && !is_private
}

/// For each register, whether data flows into it.
fn data_registers(function: &Function) -> Vec<bool> {
    let mut users = vec![Vec::new(); function.registers.len()];
    for instruction in &function.instructions {
        let sources = instruction.operands.iter().skip(1);
        sources.for_each(|source| visit_registers(source, &mut |id| users[id.index()].push(instruction)));
        instruction.guard.iter().for_each(|guard| users[guard.register.index()].push(instruction));
    }
    let mut is_data = vec![false; users.len()];
    let mut pending: Vec<_> = function.instructions.iter().filter(|it| gives_data(function, it)).collect();
    while let Some(instruction) = pending.pop() {
        let result = instruction.operands.first().filter(|it| !matches!(it, Operand::Address(..) | Operand::Image(_)));
        let mut reach = |id: spg_ptx::RegisterId| {
            is_data[id.index()] = true;
            pending.append(&mut users[id.index()]);
        };
        result.into_iter().for_each(|result| visit_registers(result, &mut reach));
    }
    is_data
}

/// Whether data gives the address of a store to global memory, or decides whether one is reached.
pub(crate) fn data_places_stores(function: &Function) -> bool {
    // Any caller may have made a function's stores depend on data.
    if !function.is_entry {
        return function.instructions.iter().any(is_store);
    }
    let (is_data, end) = (data_registers(function), function.instructions.len());
    let stores: Vec<_> = (0..end).filter(|&at| is_store(&function.instructions[at])).collect();
    let has_store =
        |from: usize, to: usize| stores.get(stores.partition_point(|&at| at < from)).is_some_and(|&at| at < to);
    function.instructions.iter().enumerate().any(|(at, instruction)| {
        let is_guarded = instruction.guard.is_some_and(|guard| is_data[guard.register.index()]);
        let is_data_address =
            |it: &Operand| matches!(it, Operand::Address(Base::Register(id), _) if is_data[id.index()]);
        match (instruction.opcode(), instruction.operands.first()) {
            ("bra", Some(&Operand::Label(target))) => is_guarded && has_store(at.min(target), at.max(target)),
            ("ret" | "exit", _) => is_guarded && has_store(at, end),
            _ => is_store(instruction) && (is_guarded || instruction.operands.iter().any(is_data_address)),
        }
    })
}
