//! Keeps the checks from changing how floats are rounded.
//!
//! The GPU's compiler fuses a product into the sums that use it, if they are all in its block. A checked access ends a
//! block, so the product is made again after it.

use std::collections::BTreeMap;

use crate::analysis::each_leaf;
use crate::printer::{Edits, Names, emit};
use crate::{Function, Instruction, Operand};

/// How many instructions are searched for a product's sums, so that the time stays linear.
const MAX_DISTANCE: usize = 1024;

pub(super) fn keep_fused(edits: &mut Edits, function: &Function, names: &Names<'_>) {
    let (instructions, targets) = (&function.instructions, function.branch_targets());
    let mut mentions = vec![0; function.registers.len()];
    for operand in instructions.iter().flat_map(|it| &it.operands) {
        each_leaf(operand, &mut |leaf| leaf.register().into_iter().for_each(|id| mentions[id.index()] += 1));
    }
    let mut again: BTreeMap<usize, String> = BTreeMap::new();
    for (at, product) in instructions.iter().enumerate().filter(|(_, it)| may_fuse(it, &["mul"])) {
        let [result @ Operand::Register(id), factors @ ..] = &product.operands[..] else { continue };
        let is_in_way = |it: &Instruction| {
            let mut written = it.operands.iter().take(1).flat_map(Operand::elements);
            it.guard.is_some() || matches!(it.opcode(), "bra" | "call") || written.any(|it| factors.contains(it))
        };
        let block = (at + 1..instructions.len()).take(MAX_DISTANCE);
        let block = block.take_while(|next| !targets.contains(next) && !is_in_way(&instructions[next - 1]));
        let adds_it =
            |it: &Instruction| may_fuse(it, &["add", "sub"]) && it.operands.iter().skip(1).any(|it| it == result);
        let uses = mentions[id.index()] - 1;
        let sums: Vec<usize> = block.filter(|&next| adds_it(&instructions[next])).take(uses).collect();
        for &sum in sums.iter().filter(|&&sum| sums.len() == uses && edits.replaced.range(at..sum).next().is_some()) {
            let (ty, name) = (function.registers[id.index()].ty.name(), names.register(*id));
            emit!(again.entry(sum).or_default(), ".reg .{ty} {name};\n{}", names.statement(product));
        }
    }
    // In a scope, the same name is a new register.
    for (sum, products) in again {
        edits.replaced.insert(sum, format!("{{\n{products}{}\n}}", names.statement(&instructions[sum])));
    }
}

fn may_fuse(instruction: &Instruction, opcodes: &[&str]) -> bool {
    opcodes.contains(&instruction.opcode()) && instruction.is_unrounded()
}
