//! The order in which basic blocks are laid out, which decides where diverged lanes meet again.

use std::collections::HashSet;
use std::ops::Range;

use spg_ptx::{Function, Instruction, Operand};

/// Loops nested deeper than this keep their order. That costs some convergence, but bounds the work.
const MAX_LOOP_DEPTH: usize = 16;

fn targets(instruction: &Instruction) -> impl Iterator<Item = usize> {
    instruction.operands.iter().flat_map(|operand| match operand {
        Operand::Label(target) => std::slice::from_ref(target).iter().copied(),
        Operand::Labels(targets) => targets.iter().copied(),
        _ => [].iter().copied(),
    })
}

fn is_jump(instruction: &Instruction) -> bool {
    matches!(instruction.opcode(), "bra" | "brx" | "ret" | "exit")
}

pub(super) fn falls_through(instruction: &Instruction) -> bool {
    !is_jump(instruction) || instruction.guard.is_some()
}

/// The basic blocks in the order of the text. A call ends one, and the last is empty and stands for the closing brace.
pub(super) fn basic_blocks(function: &Function) -> Vec<Range<usize>> {
    let end = function.instructions.len();
    let mut starts = vec![0, end];
    starts.extend(function.labels.iter().map(|label| label.instruction));
    let ends_block =
        |index: &usize| is_jump(&function.instructions[*index]) || function.instructions[*index].opcode() == "call";
    starts.extend((0..end).filter(ends_block).map(|index| index + 1));
    starts.sort_unstable();
    starts.dedup();
    starts.push(end);
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The nodes reachable from `start`, each after those it leads to, cycles aside.
pub(super) fn post_order(start: usize, mut successors: impl FnMut(usize) -> Vec<usize>) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), HashSet::from([start]));
    let mut path = vec![(start, successors(start))];
    while let Some((node, pending)) = path.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

/// The indices of the reachable blocks: each after those that lead to it, and every loop whole before its exits.
pub(super) fn order(function: &Function, blocks: &[Range<usize>]) -> Vec<usize> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    let mut reachable = post_order(0, |block| {
        let Some(last) = function.instructions[blocks[block].clone()].last() else { return Vec::new() };
        let jumps = targets(last).map(|target| blocks.partition_point(|block| block.start < target));
        let successors: Vec<_> = falls_through(last).then_some(block + 1).into_iter().chain(jumps).collect();
        successors.iter().for_each(|&successor| predecessors[successor].push(block));
        successors
    });
    reachable.reverse();
    let mut rank = vec![0; blocks.len()];
    reachable.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
    let mut nest = LoopNest { predecessors, rank, depth: vec![0; blocks.len()], order: Vec::new() };
    nest.place(&reachable, 0);
    nest.order
}

/// Kosaraju's algorithm, applied again inside each component once its head is removed.
struct LoopNest {
    predecessors: Vec<Vec<usize>>,
    /// Each block's position in reverse post-order.
    rank: Vec<usize>,
    /// The depth of the region in which each block waits to be placed.
    depth: Vec<usize>,
    order: Vec<usize>,
}

impl LoopNest {
    const PLACED: usize = usize::MAX;

    fn place(&mut self, region: &[usize], depth: usize) {
        for &head in region {
            if self.depth[head] != depth {
                continue;
            }
            self.depth[head] = Self::PLACED;
            self.order.push(head);
            let (mut body, mut pending) = (Vec::new(), vec![head]);
            while let Some(block) = pending.pop().filter(|_| depth < MAX_LOOP_DEPTH) {
                for &predecessor in &self.predecessors[block] {
                    if self.depth[predecessor] == depth {
                        self.depth[predecessor] = depth + 1;
                        body.push(predecessor);
                        pending.push(predecessor);
                    }
                }
            }
            body.sort_unstable_by_key(|&block| self.rank[block]);
            self.place(&body, depth + 1);
        }
    }
}
