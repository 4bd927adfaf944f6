//! What only some threads reach, picked by a test such as `x % 4 == 0` or `threadIdx.x == 0`.

use super::program::each_leaf;
use crate::{Function, Instruction, Operand};

/// Each branch costs a walk through the function. Past this many, everything counts as picked.
const MAX_BRANCHES: usize = 64;

/// The instructions and values that depend on the outcome of such a test.
pub(super) struct Picked {
    instructions: Vec<bool>,
    registers: Vec<bool>,
}

impl Picked {
    pub(super) fn by(function: &Function, is_test: impl Fn(&Instruction) -> bool) -> Self {
        let instructions = function.instructions.iter().map(is_test).collect();
        let mut picked = Self { instructions, registers: vec![false; function.registers.len()] };
        picked.spread(function);
        let is_branch = |at: &usize| picked.instructions[*at] && successors(function, *at).len() != 1;
        let branches: Vec<usize> = (0..function.instructions.len()).filter(is_branch).collect();
        if branches.len() > MAX_BRANCHES {
            picked.instructions.fill(true);
            return picked;
        }
        for branch in branches {
            let mut sides = successors(function, branch).into_iter().map(|start| reached(function, start, branch));
            let first = sides.next().unwrap_or_default();
            for other in sides {
                (0..first.len()).for_each(|at| picked.instructions[at] |= first[at] != other[at]);
            }
        }
        picked.spread(function);
        picked
    }

    /// Whether the instruction at `index` runs, or gets `operand`, by the outcome of a test.
    pub(super) fn decides(&self, index: usize, operand: &Operand) -> bool {
        self.instructions[index] || operand.register().is_some_and(|register| self.registers[register.index()])
    }

    /// Marks what is guarded by a marked value, and every value that is computed from one.
    fn spread(&mut self, function: &Function) {
        for (instruction, is_picked) in function.instructions.iter().zip(&mut self.instructions) {
            *is_picked |= instruction.guard.is_some_and(|guard| self.registers[guard.register.index()]);
            let Some((results, inputs)) = instruction.operands.split_first() else { continue };
            let mut depends = *is_picked;
            for input in inputs {
                each_leaf(input, &mut |leaf| {
                    if let Operand::Register(register) | Operand::Negated(register) = leaf {
                        depends |= self.registers[register.index()];
                    }
                });
            }
            if depends && !matches!(results, Operand::Image(_)) {
                results
                    .elements()
                    .iter()
                    .filter_map(Operand::register)
                    .for_each(|at| self.registers[at.index()] = true);
            }
        }
    }
}

/// Where a thread may go next. The end of the function stands for leaving it.
fn successors(function: &Function, index: usize) -> Vec<usize> {
    let instruction = &function.instructions[index];
    let mut next = match (instruction.opcode(), instruction.operands.last()) {
        ("bra", Some(Operand::Label(target))) => vec![*target],
        ("brx", Some(Operand::Labels(targets))) => targets.to_vec(),
        ("ret" | "exit" | "trap", _) => vec![function.instructions.len()],
        _ => return vec![index + 1],
    };
    next.extend(instruction.guard.map(|_| index + 1));
    next
}

/// The instructions that can be reached from `start` without passing `branch` again.
fn reached(function: &Function, start: usize, branch: usize) -> Vec<bool> {
    let mut is_reached = vec![false; function.instructions.len()];
    let mut pending = vec![start];
    while let Some(index) = pending.pop() {
        if index != branch && is_reached.get(index) == Some(&false) {
            is_reached[index] = true;
            pending.extend(successors(function, index));
        }
    }
    is_reached
}
