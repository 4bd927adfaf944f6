//! A function's basic blocks and loops.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::analysis::program::each_leaf;
use crate::{Base, Function, Instruction, Operand, RegisterId};

/// Where a way out of the function leads.
pub(super) const END: usize = usize::MAX;

/// The blocks that can be reached, numbered so that only the way back of a loop leads to an earlier one.
pub(super) struct Blocks {
    pub(super) instructions: Vec<Range<usize>>,
    /// The targets of the last instruction, then the next block if it may go on there.
    pub(super) successors: Vec<Vec<usize>>,
    /// For the first block of a loop, all its blocks. Empty for the others.
    pub(super) loops: Vec<BTreeSet<usize>>,
    /// For each register, the last block that names it.
    pub(super) last_uses: Vec<usize>,
}

/// What an instruction does to the order of execution.
pub(super) enum Control<'a> {
    GoesOn,
    /// To one of these instructions.
    Jumps(&'a [usize]),
    Ends,
    /// A call that may never return.
    MayEnd,
}

impl Blocks {
    /// `None` if a loop can be entered in the middle.
    pub(super) fn of(function: &Function, mut may_end: impl FnMut(&Instruction) -> bool) -> Option<Self> {
        let code = &function.instructions;
        let controls: Vec<Control> = code.iter().map(|it| Control::of(it, &mut may_end)).collect();
        let mut starts = BTreeSet::from([0, code.len()]);
        for (index, control) in controls.iter().enumerate().filter(|(_, it)| !matches!(it, Control::GoesOn)) {
            starts.insert(index + 1);
            if let Control::Jumps(targets) = control {
                starts.extend(*targets);
            }
        }
        let end_of = |start: usize| starts.range(start + 1..).next().copied().unwrap_or(start);
        let successors = |start: usize| {
            let Some(last) = end_of(start).checked_sub(1).filter(|&last| last >= start) else { return vec![END] };
            let (mut next, goes_on) = match controls[last] {
                Control::GoesOn => (Vec::new(), true),
                Control::Jumps(targets) => (targets.to_vec(), code[last].guard.is_some()),
                Control::Ends => (vec![END], code[last].guard.is_some()),
                Control::MayEnd => (vec![END], true),
            };
            next.extend(goes_on.then_some(last + 1));
            next
        };

        let order = reverse_postorder(code.len() + 1, successors);
        let mut numbers = vec![END; code.len() + 1];
        order.iter().enumerate().for_each(|(number, &start)| numbers[start] = number);
        let number = |start: usize| numbers.get(start).copied().unwrap_or(END);
        let successors: Vec<Vec<usize>> =
            order.iter().map(|&start| successors(start).into_iter().map(number).collect()).collect();
        let instructions: Vec<_> = order.iter().map(|&start| start..end_of(start)).collect();
        let mut last_uses = vec![0; function.registers.len()];
        for (block, range) in instructions.iter().enumerate() {
            code[range.clone()].iter().for_each(|it| each_register(it, |register| last_uses[register.index()] = block));
        }
        Some(Self { instructions, last_uses, loops: loops(&successors)?, successors })
    }
}

impl<'a> Control<'a> {
    pub(super) fn of(instruction: &'a Instruction, mut may_end: impl FnMut(&Instruction) -> bool) -> Self {
        match (instruction.opcode(), instruction.operands.last()) {
            ("bra", Some(Operand::Label(target))) => Self::Jumps(std::slice::from_ref(target)),
            ("brx", Some(Operand::Labels(targets))) => Self::Jumps(targets),
            ("ret" | "exit" | "trap", _) => Self::Ends,
            ("call", _) if may_end(instruction) => Self::MayEnd,
            _ => Self::GoesOn,
        }
    }
}

fn each_register(instruction: &Instruction, mut visit: impl FnMut(RegisterId)) {
    instruction.guard.iter().for_each(|guard| visit(guard.register));
    for operand in &instruction.operands {
        each_leaf(operand, &mut |leaf| match *leaf {
            Operand::Register(it) | Operand::Negated(it) | Operand::Address(Base::Register(it), _) => visit(it),
            _ => {}
        });
    }
}

fn reverse_postorder(count: usize, successors: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let mut is_seen = vec![false; count];
    is_seen[0] = true;
    // The later block is searched first, so that the order follows the code's where it can.
    let sorted = |start: usize| (start, BTreeSet::from_iter(successors(start)));
    let (mut order, mut path) = (Vec::new(), vec![sorted(0)]);
    while let Some((start, waiting)) = path.last_mut() {
        match waiting.pop_last() {
            Some(next) if next == END || std::mem::replace(&mut is_seen[next], true) => {}
            Some(next) => path.push(sorted(next)),
            None => {
                order.push(*start);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn loops(successors: &[Vec<usize>]) -> Option<Vec<BTreeSet<usize>>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, next) in successors.iter().enumerate() {
        next.iter().filter(|&&to| to != END).for_each(|&to| predecessors[to].push(from));
    }
    let body = |(first, before): (usize, &Vec<usize>)| {
        let mut waiting: Vec<usize> = before.iter().copied().filter(|&from| from >= first).collect();
        let mut body = BTreeSet::from_iter((!waiting.is_empty()).then_some(first));
        while let Some(block) = waiting.pop() {
            if block < first {
                return None;
            }
            if body.insert(block) {
                waiting.extend(&predecessors[block]);
            }
        }
        Some(body)
    };
    predecessors.iter().enumerate().map(body).collect()
}
