//! Running a function on terms, every block once.

use std::collections::HashMap;

use spg_abi::footprint::{Integer, Site, Target, TermId};
use spg_abi::{Location, Slot};

use super::accesses::{Found, MATHS_LIBRARY};
use super::blocks::{Blocks, Control};
use super::region::Region;
use super::terms::{ONE, Terms, ZERO};
use crate::analysis::program::{Call, Program, each_leaf};
use crate::{Function, Instruction, Module, Operand, Symbol};

/// How many registers are copied or compared in one step.
const REGISTERS_A_STEP: usize = 256;
/// How deep loops and calls may nest.
const MAX_NESTING: usize = 24;

/// The driver's function for a failed `assert`, which does not return.
const ASSERTION: &str = "__assertfail";

pub(super) struct Walk<'a> {
    pub(super) module: &'a Module,
    pub(super) kernel: &'a Function,
    pub(super) slots: &'a [Slot],
    pub(super) terms: Terms,
    pub(super) targets: Vec<Target>,
    /// What the variable at each address is declared with.
    pub(super) alignments: HashMap<TermId, u32>,
    pub(super) locations: Vec<Location>,
    pub(super) found: Vec<Found>,
    pub(super) frame: Frame<'a>,
    /// Whether a call of each function may not return.
    may_end: HashMap<&'a str, bool>,
    nesting: usize,
}

/// One call of a function, at one of its instructions.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    pub(super) site: Site,
    pub(super) registers: Registers,
    /// Holds for the threads that run the instruction, but for its own guard.
    pub(super) reached: TermId,
    /// What its parameters hold.
    pub(super) received: Passed,
    /// What the block has so far stored in the variables that a call takes.
    pub(super) passed: Passed,
}

/// `None` is for a register that may not have been set.
pub(super) type Registers = Vec<Option<TermId>>;

/// Values by the index of their variable and their offset in it, with their sizes.
pub(super) type Passed = HashMap<(usize, i64), (TermId, u32)>;

/// A way out of a block, loop or region.
pub(super) struct Edge {
    pub(super) to: usize,
    /// Which of the threads that came in leave by it.
    pub(super) condition: TermId,
    pub(super) registers: Registers,
}

impl<'a> Walk<'a> {
    pub(super) fn new(module: &'a Module, kernel: &'a Function, slots: &'a [Slot]) -> Self {
        let (targets, alignments, locations, found, may_end) = Default::default();
        let (terms, frame) = (Terms::new(), Frame::new(module, kernel, Passed::new()));
        Self { module, kernel, slots, terms, targets, alignments, locations, found, frame, may_end, nesting: 0 }
    }

    /// Finds every access. Here and below, `None` means giving up.
    pub(super) fn kernel(&mut self) -> Option<()> {
        self.function(ONE)
    }

    fn function(&mut self, reached: TermId) -> Option<()> {
        let function = self.frame.function;
        self.terms.spend(function.instructions.len())?;
        let blocks = Blocks::of(function, |call| self.may_end(call))?;
        self.region(&blocks, None, reached, vec![None; function.registers.len()]).map(drop)
    }

    /// Runs the body of a loop or of the function. The edges lead out of it, but for one back to `header`.
    pub(super) fn region(
        &mut self,
        blocks: &Blocks,
        header: Option<usize>,
        reached: TermId,
        registers: Registers,
    ) -> Option<Vec<Edge>> {
        self.nesting = Some(self.nesting + 1).filter(|&nesting| nesting <= MAX_NESTING)?;
        let region = Region::of(blocks, header);
        let mut arrivals: Vec<Vec<(usize, Edge)>> = region.dominators.iter().map(|_| Vec::new()).collect();
        arrivals[0].push((0, Edge { to: region.blocks[0], condition: ONE, registers }));
        // For each node, which threads reach it: of those at its dominator, and of all.
        let (mut local, mut absolute, mut leaving) = (Vec::new(), Vec::new(), Vec::new());
        for (node, &block) in region.blocks.iter().chain(&header).enumerate() {
            let dominator = region.dominators[node];
            let arrive = |(from, way): (usize, Edge)| Edge {
                condition: self.since(dominator, from, way.condition, &region, &local),
                ..way
            };
            let ways = std::mem::take(&mut arrivals[node]).into_iter().map(arrive).collect();
            let is_read = |register: usize| node < region.blocks.len() && blocks.last_uses[register] >= block;
            let Edge { condition, registers, .. } = self.join(ways, is_read)?;
            local.push(if region.is_unavoidable[node] { ONE } else { condition });
            absolute.push(self.terms.both(*absolute.get(dominator).unwrap_or(&reached), local[node]));

            let edges = if node == region.blocks.len() {
                leaving.push(Edge { to: block, condition: self.since(0, node, ONE, &region, &local), registers });
                break;
            } else if blocks.loops[block].is_empty() || header == Some(block) {
                self.block(blocks, block, absolute[node], registers)?
            } else {
                self.run_loop(blocks, block, absolute[node], registers)?
            };
            for edge in edges {
                match region.nodes.get(&edge.to) {
                    Some(&to) => arrivals[to].push((node, edge)),
                    None if header.is_none() => {}
                    None => {
                        leaving.push(Edge { condition: self.since(0, node, edge.condition, &region, &local), ..edge })
                    }
                }
            }
        }
        self.nesting -= 1;
        Some(leaving)
    }

    /// Which of the threads at the node `first` go on to `last`, which it dominates, and there meet `condition`.
    fn since(&mut self, first: usize, last: usize, condition: TermId, region: &Region, local: &[TermId]) -> TermId {
        let way = std::iter::successors(Some(last), |&node| Some(region.dominators[node]));
        let steps: Vec<TermId> = way.take_while(|&node| node != first).map(|node| local[node]).collect();
        self.terms.spend(steps.len() / 16);
        steps.into_iter().rev().chain([condition]).fold(ONE, |so_far, step| self.terms.both(so_far, step))
    }

    /// One edge for several, of which no thread takes two. A register that some leave unset stays so, unless it `is_read`.
    fn join(&mut self, ways: Vec<Edge>, is_read: impl Fn(usize) -> bool) -> Option<Edge> {
        let mut ways = ways.into_iter().rev();
        let mut joined = ways.next()?;
        for way in ways {
            self.terms.spend(way.registers.len() / REGISTERS_A_STEP)?;
            joined.condition = self.terms.either(way.condition, joined.condition);
            for (index, (value, other)) in joined.registers.iter_mut().zip(way.registers).enumerate() {
                if *value != other {
                    *value = (value.and(other).is_some() || is_read(index)).then(|| {
                        let ty = self.frame.function.registers[index].ty;
                        let [ours, theirs] = [*value, other].map(|it| it.unwrap_or_else(|| self.unknown(ty)));
                        self.terms.select(way.condition, theirs, ours)
                    });
                }
            }
        }
        Some(joined)
    }

    fn block(&mut self, blocks: &Blocks, block: usize, reached: TermId, registers: Registers) -> Option<Vec<Edge>> {
        self.terms.spend(registers.len() / REGISTERS_A_STEP)?;
        (self.frame.reached, self.frame.registers) = (reached, registers);
        self.frame.passed.clear();
        let function = self.frame.function;
        let mut conditions = Vec::new();
        for index in blocks.instructions[block].clone() {
            self.frame.site.instruction = index;
            conditions = self.instruction(&function.instructions[index])?;
        }
        let taken = conditions.iter().fold(ZERO, |any, &condition| self.terms.either(any, condition));
        conditions.push(self.terms.not(taken));
        let edge = |(&to, condition)| Edge { to, condition, registers: self.frame.registers.clone() };
        Some(blocks.successors[block].iter().zip(conditions).map(edge).collect())
    }

    /// Runs it, and gives the condition of each jump that it may make.
    fn instruction(&mut self, instruction: &'a Instruction) -> Option<Vec<TermId>> {
        if instruction.operands.contains(&Operand::Unparsed) {
            return None;
        }
        let guard = self.guard(instruction);
        let results = match Call::of(instruction) {
            Some(call) => self.call(&call, guard).map(|()| Vec::new())?,
            None if reaches_memory(instruction) => self.access(instruction, guard),
            None => self.integer_result(instruction).or_else(|| self.float_result(instruction)).unwrap_or_default(),
        };
        let conditions = match Control::of(instruction, |call| self.may_end(call)) {
            Control::Jumps(targets) if instruction.opcode() == "brx" => {
                let index = self.number(instruction.operands.first()?, Integer::Unsigned(32));
                let case = |case| {
                    let case = self.terms.constant(case as i64);
                    let is_case = self.terms.equal(index, case);
                    self.terms.both(guard, is_case)
                };
                return Some((0..targets.len()).map(case).collect());
            }
            Control::GoesOn => Vec::new(),
            Control::MayEnd if Call::of(instruction)?.name != Some(ASSERTION) => {
                let ends = self.terms.unknown_condition();
                vec![self.terms.both(guard, ends)]
            }
            _ => vec![guard],
        };
        self.assign(instruction, results, guard);
        Some(conditions)
    }

    /// Follows a call into its function. Its results are not followed.
    fn call(&mut self, call: &Call, guard: TermId) -> Option<()> {
        let reached = self.terms.both(self.frame.reached, guard);
        let name = call.name.filter(|name| !name.starts_with(MATHS_LIBRARY));
        let Some(function) = name.and_then(|name| self.module.function(name)).filter(|it| it.is_defined) else {
            self.call_outside(call, reached);
            return Some(());
        };
        let (mut received, are_kept) = (Passed::new(), !changes_parameters(function));
        for ((variable, offset), value) in self.frame.passed.drain().filter(|_| are_kept) {
            let is_it = |argument: &Operand| *argument == Operand::Symbol(Symbol::Local(variable), 0);
            received.extend(call.arguments.iter().position(is_it).map(|index| ((index, offset), value)));
        }
        let caller = std::mem::replace(&mut self.frame, Frame::new(self.module, function, received));
        self.function(reached)?;
        self.frame = caller;
        Some(())
    }

    fn may_end(&mut self, call: &Instruction) -> bool {
        let name = Call::of(call).and_then(|call| call.name);
        let Some(function) = name.and_then(|name| self.module.function(name)) else { return true };
        let ends = |instruction: &Instruction| match Call::of(instruction) {
            Some(call) => call.name.is_none_or(|name| name == ASSERTION),
            None => matches!(instruction.opcode(), "exit" | "trap"),
        };
        *self.may_end.entry(&function.name).or_insert_with(|| {
            let functions = Program::of(self.module, function).functions;
            &*function.name == ASSERTION || functions.iter().flat_map(|it| &it.instructions).any(ends)
        })
    }
}

impl<'a> Frame<'a> {
    fn new(module: &Module, function: &'a Function, received: Passed) -> Self {
        let index = module.functions.iter().position(|it| it.name == function.name).unwrap_or_default();
        let site = Site { function: index, instruction: 0 };
        Self { function, site, registers: Vec::new(), reached: ONE, received, passed: Passed::new() }
    }
}

fn reaches_memory(instruction: &Instruction) -> bool {
    // A warp group's matrices are found by descriptors, which are plain registers.
    instruction.operands.iter().any(|operand| matches!(operand, Operand::Address(..) | Operand::Image(_)))
        || instruction.mnemonic.starts_with("wgmma.mma_async")
}

/// Whether it may, which takes their address.
fn changes_parameters(function: &Function) -> bool {
    let mut takes_address = false;
    for operand in function.instructions.iter().flat_map(|instruction| &instruction.operands) {
        each_leaf(operand, &mut |leaf| takes_address |= matches!(leaf, Operand::Symbol(Symbol::Param(_), _)));
    }
    takes_address
}
