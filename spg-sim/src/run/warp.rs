//! The interpreter's inner loop.
//!
//! Each lane has its own program counter. The lanes with the lowest one run together until they part, wait, or catch
//! up with others.

use super::context::Context;
use super::fault::{Fault, Outcome, fault};
use super::machine::{BlockState, Machine, Worker};
use super::marks::Marks;
use super::stack::Stack;
use crate::error::Place;
use crate::program::{Action, Input, Pc};
use crate::registers::{CARRY, Lanes, PARAMS, Registers, WARP, blend, first_lane, lanes, mask_where, row};
use crate::{Error, ErrorKind, Result};

/// Lanes that go round a loop this often while polling memory let others run, since one of those may hold the lock.
const POLLS_PER_TURN: u32 = 32;

/// Any lanes let others run after this many steps.
const STEPS_PER_TURN: u64 = 1 << 20;

pub(super) struct Warp {
    pub(super) registers: Registers,
    pub(super) stacks: Box<Lanes<Stack>>,
    pub(super) pcs: Box<Lanes<Pc>>,
    /// Present if a check follows values.
    pub(super) marks: Option<Box<Marks>>,
    /// The index within the block of the thread in lane 0.
    pub(super) first_thread: usize,
    /// Masks of the lanes that have not exited, and of those that wait.
    pub(super) live: u32,
    pub(super) at_barrier: u32,
    pub(super) at_collective: u32,
    /// The lanes that have had their turn.
    yielded: u32,
}

/// Lanes that are at the same operation.
struct Group {
    lanes: u32,
    pc: Pc,
    /// Where the next lanes are.
    next: Pc,
}

impl Warp {
    pub(super) fn new(context: &Context<'_>) -> Self {
        let launch = context.launch;
        let mut slots = vec![[0; WARP]; context.program.slots as usize].into_boxed_slice();
        for &(slot, input) in &context.program.inputs {
            slots[slot as usize] = match input {
                Input::Constant(value) => [value; WARP],
                Input::Param { offset, size, signed } => {
                    let (value, spare) = (context.resources.params.load(offset, size), 32 - size * 8);
                    [if signed { ((value << spare) as i32 >> spare) as u32 } else { value }; WARP]
                }
                Input::BlockSize(axis) => [launch.block[axis]; WARP],
                Input::GridSize(axis) => [launch.grid[axis]; WARP],
                Input::DynamicSharedBytes => [launch.shared_bytes; WARP],
                Input::Lane => row(|lane| lane as u32),
                Input::LaneMask(chosen) => {
                    row(|lane| mask_where(|other| chosen[(other.cmp(&lane) as i8 + 1) as usize]))
                }
                Input::Thread(_) | Input::Block(_) | Input::Warp => continue,
            };
        }
        let (registers, stacks, pcs) = (Registers { slots, active: 0 }, Box::default(), Box::default());
        let marks = (launch.checks.strict || launch.checks.nan).then(Box::default);
        Self { registers, stacks, pcs, marks, first_thread: 0, live: 0, at_barrier: 0, at_collective: 0, yielded: 0 }
    }

    /// Makes this the warp at `index` of a block. Nothing that can be read is left of the warp that it was before.
    pub(super) fn start(&mut self, context: &Context<'_>, block: [u32; 3], index: usize) {
        let (program, slots) = (context.program, &mut self.registers.slots);
        for &(slot, input) in &program.inputs {
            match input {
                Input::Thread(axis) => slots[slot as usize] = context.thread_indices[index][axis],
                Input::Block(axis) => slots[slot as usize] = [block[axis]; WARP],
                Input::Warp => slots[slot as usize] = [index as u32; WARP],
                _ => break,
            }
        }
        slots[CARRY as usize] = [0; WARP];
        program.carried.iter().for_each(|&slot| slots[slot as usize] = [0; WARP]);
        self.marks.iter_mut().for_each(|marks| marks.clear());
        self.first_thread = index * WARP;
        self.live = u32::MAX >> WARP.saturating_sub(context.threads - self.first_thread);
        *self.pcs = [program.start; WARP];
        if program.uses_stack {
            lanes(self.live).for_each(|lane| self.stacks[lane].start(context, &mut self.registers, lane));
        }
    }

    /// Runs until every lane has exited, waits for another warp, or has had its turn.
    pub(super) fn run(&mut self, context: &Context<'_>, block: &mut BlockState, worker: &mut Worker) -> Result<()> {
        (self.yielded, block.polled) = (0, false);
        let next_turn_end = |steps: u64| (steps + STEPS_PER_TURN).min(context.launch.checks.step_limit);
        let (mut polls, mut turn_end) = (0, next_turn_end(worker.steps));
        while let Some(mut group) = self.next_group() {
            let outcome = self.run_group(&mut group, context, block, worker, turn_end);
            let looped = outcome.map_err(|Fault { lane, error }| {
                self.pcs[lane] = group.pc;
                self.locate(context, block.index, lane, error)
            })?;
            polls += u32::from(looped != 0 && block.polled);
            if looped != 0 && (polls >= POLLS_PER_TURN || worker.steps >= turn_end) {
                (polls, turn_end) = (0, next_turn_end(worker.steps));
                self.yielded |= looped;
            }
            if self.at_collective != 0 {
                self.finish_collectives(context, block);
            }
        }
        Ok(())
    }

    fn next_group(&self) -> Option<Group> {
        let ready = self.live & !(self.at_barrier | self.at_collective | self.yielded);
        let mut pc = self.pcs[lanes(ready).next()?];
        let lanes_at = |pc| mask_where(|lane| self.pcs[lane] == pc) & ready;
        if lanes_at(pc) == ready {
            return Some(Group { lanes: ready, pc, next: Pc::MAX });
        }
        let lowest = |mask| lanes(mask).map(|lane| self.pcs[lane]).min().unwrap_or(Pc::MAX);
        pc = lowest(ready);
        Some(Group { lanes: lanes_at(pc), pc, next: lowest(ready & !lanes_at(pc)) })
    }

    fn place(&mut self, lanes: u32, pc: Pc) {
        blend(&mut self.pcs, &[pc; WARP], lanes);
    }

    /// Runs a group for as long as it stays one. Gives the lanes whose last step went back, as a loop's does.
    fn run_group(
        &mut self,
        group: &mut Group,
        context: &Context<'_>,
        block: &mut BlockState,
        worker: &mut Worker,
        turn_end: u64,
    ) -> Outcome<u32> {
        // Part of the cost of an operation is the same for any number of lanes.
        let width = group.lanes.count_ones().max(8);
        while group.pc < group.next {
            let op = &context.program.ops[group.pc as usize];
            worker.steps += u64::from(1 + op.weight * width / WARP as u32);
            let active = op.guard.map_or(group.lanes, |guard| {
                let predicate = self.registers.row(guard.slot);
                group.lanes & (mask_where(|lane| predicate[lane] == 0) ^ if guard.negated { 0 } else { u32::MAX })
            });
            self.registers.active = active;
            if let Some(marks) = &mut self.marks {
                marks.steer(op, group.pc, group.lanes, active);
            }
            match &op.action {
                _ if active == 0 => {}
                Action::Compute(compute) => match &mut self.marks {
                    Some(marks) => marks.compute(context, &mut self.registers, compute, group.pc),
                    None => compute(&mut self.registers),
                },
                Action::Effect(effect) => {
                    let (registers, stacks) = (&mut self.registers, &mut *self.stacks);
                    let (first_thread, pc) = (self.first_thread, group.pc);
                    let mut machine = Machine { context, block, worker, registers, stacks, first_thread, pc };
                    self.marks.iter_mut().try_for_each(|marks| machine.follow(effect, marks))?;
                    machine.apply(effect)?;
                }
                Action::Branch(target)
                    if active == group.lanes && (*target > group.pc || (!block.polled && worker.steps < turn_end)) =>
                {
                    group.pc = *target;
                    continue;
                }
                Action::Collective(collective) if self.try_collective(context, block, collective, group.pc)? => {}
                action => {
                    self.place(group.lanes & !active, group.pc + 1);
                    return self.divert(action, group.pc, context, &mut worker.steps);
                }
            }
            group.pc += 1;
        }
        self.place(group.lanes, group.pc);
        Ok(0)
    }

    /// Sends the active lanes somewhere other than to the next operation.
    fn divert(&mut self, action: &Action, pc: Pc, context: &Context<'_>, steps: &mut u64) -> Outcome<u32> {
        let (active, limit) = (self.registers.active, context.launch.checks.step_limit);
        if *steps > limit {
            let message = format!("the block is still running after {limit} steps");
            let fault = fault(first_lane(active), ErrorKind::StepLimit, message);
            return Err(fault.with_help("look for a loop that never ends, or raise the step limit"));
        }
        self.place(active, if let Action::Branch(target) = action { *target } else { pc });
        match action {
            Action::Branch(target) => return Ok(if *target <= pc { active } else { 0 }),
            Action::Exit => self.live &= !active,
            Action::Barrier(_) => self.at_barrier |= active,
            Action::Collective(_) => self.at_collective |= active,
            Action::BranchTable(index, targets) => {
                for lane in lanes(active) {
                    let index = self.registers.get(*index, lane);
                    let outside = || format!("branch to entry {index} of a table of {}", targets.len());
                    self.pcs[lane] =
                        *targets.get(index as usize).ok_or_else(|| fault(lane, ErrorKind::OutOfBounds, outside()))?;
                }
                return Ok(active & mask_where(|lane| self.pcs[lane] <= pc));
            }
            Action::Call(_) | Action::Return => {
                for lane in lanes(active) {
                    let (stack, frame) = (&mut self.stacks[lane], self.registers.row(PARAMS)[lane]);
                    self.pcs[lane] = match action {
                        Action::Call(call) => stack.call(context, &mut self.registers, lane, call, pc, steps)?,
                        _ => stack.return_from_call(context, &mut self.registers, lane),
                    };
                    if let Some(marks) = self.marks.as_mut().filter(|marks| !marks.is_empty()) {
                        marks.pass(context, &self.registers, lane, frame, [pc, self.pcs[lane]]);
                    }
                }
            }
            Action::Compute(_) | Action::Effect(_) => {}
        }
        Ok(0)
    }

    /// The user's line that a lane is at.
    pub(super) fn position(&self, context: &Context<'_>, lane: usize) -> Place {
        context.position(self.trace(lane))
    }

    fn trace(&self, lane: usize) -> impl Iterator<Item = Pc> {
        std::iter::once(self.pcs[lane]).chain(self.stacks[lane].call_sites())
    }

    pub(super) fn locate(&self, context: &Context<'_>, block: [u32; 3], lane: usize, error: Error) -> Error {
        context.locate(error, &Vec::from_iter(self.trace(lane)), block, self.first_thread + lane)
    }
}
