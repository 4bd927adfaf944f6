//! Follows [marks](super::marks) through memory and calls, and reports those that leave the kernel.

use super::context::Context;
use super::fault::{Fault, Outcome, fault};
use super::machine::Machine;
use super::marks::{Magnitude, Mark, Marks};
use crate::program::{Action, Argument, Effect, ImageOperand, Location, Payload, Pc};
use crate::registers::{PARAMS, Reg, Registers, lanes};
use crate::{ErrorKind, address};

impl ImageOperand {
    fn regs(&self) -> [Reg; 3] {
        self.coordinates.map(Reg::source)
    }
}

impl Machine<'_> {
    /// Moves the marks that an effect moves, before it is applied.
    pub(super) fn follow(&mut self, effect: &Effect, marks: &mut Marks) -> Outcome {
        if marks.is_empty() && self.block.marks.is_empty() {
            return Ok(());
        }
        let addresses = match effect {
            Effect::Load(to, _) | Effect::Store(to, _) | Effect::Atomic(to, _) | Effect::Copy { to, .. } => {
                self.addresses(to)
            }
            _ => Default::default(),
        };
        for lane in lanes(self.registers.active) {
            let at = |index: usize, size: usize| addresses[lane].wrapping_add((index * size) as u64);
            match effect {
                Effect::Load(location, Payload { regs, element_size: size, .. }) => {
                    let of_address = marks.shuffled(&[location.base], lane);
                    for (index, &reg) in regs.iter().enumerate() {
                        let mark = of_address.or_else(|| self.recall(marks, lane, at(index, *size), *size));
                        marks.set(self.registers, reg, lane, mark);
                    }
                }
                Effect::Store(location, Payload { regs, element_size: size, .. }) => {
                    for (index, &reg) in regs.iter().enumerate() {
                        let mark = self.stored(marks, reg, lane, *size);
                        self.leave(marks, lane, location, at(index, *size), *size, mark)?;
                    }
                }
                Effect::Atomic(location, atomic) => {
                    for (index, &[dest, operand, replacement]) in atomic.elements.iter().enumerate() {
                        let size = atomic.element_size;
                        let old = self.recall(marks, lane, at(index, size), size);
                        let given =
                            [operand, replacement].into_iter().find_map(|it| self.stored(marks, it, lane, size));
                        self.leave(marks, lane, location, at(index, size), size, given.or(old))?;
                        marks.set(self.registers, dest, lane, old);
                    }
                }
                Effect::Copy { to, from, size, .. } => {
                    self.leave(marks, lane, to, at(0, 0), *size, marks.shuffled(&[from.base], lane))?;
                }
                Effect::Sample(sample) => {
                    let mark = marks.shuffled(&sample.image.regs(), lane);
                    sample.dests.iter().for_each(|&dest| marks.set(self.registers, dest, lane, mark));
                }
                Effect::SurfaceLoad(access) => {
                    let mark = marks.shuffled(&access.image.regs(), lane);
                    access.payload.regs.iter().for_each(|&dest| marks.set(self.registers, dest, lane, mark));
                }
                Effect::SurfaceStore(access) => {
                    let Payload { regs, element_size, .. } = &access.payload;
                    let stored = regs.iter().find_map(|&reg| self.stored(marks, reg, lane, *element_size));
                    if let Some(mark) = stored.or(marks.shuffled(&access.image.regs(), lane)).or(marks.leader(lane)) {
                        let (image, _) = self.next_image(&access.image, 1 << lane, false)?;
                        let at = access.image.coordinates.map(|slot| (self.registers.row(slot)[lane] as i32).into());
                        let at = access.image.geometry.coordinates(at);
                        return Err(report(self.context, lane, mark, &format!("at {at} of `{}`", image.name)));
                    }
                }
                Effect::Clock(dest) => marks.erase(*dest, 1 << lane),
                _ => {}
            }
        }
        Ok(())
    }

    /// The mark of the low `size` bytes of a register.
    fn stored(&self, marks: &Marks, reg: Reg, lane: usize, size: usize) -> Option<Mark> {
        marks.get(reg, lane).filter(|mark| mark.fits(self.registers.get(reg, lane) & u64::MAX >> (64 - 8 * size)))
    }

    fn recall(&self, marks: &Marks, lane: usize, address: u64, size: usize) -> Option<Mark> {
        bytes(address, size).find_map(|at| self.block.marks.get(&at).or_else(|| marks.stacks.get(&(lane, at)))).copied()
    }

    /// Leaves a mark, or none, in shared or local memory. In any other it is a fault, and so is a doubtful address.
    fn leave(
        &mut self,
        marks: &mut Marks,
        lane: usize,
        location: &Location,
        address: u64,
        size: usize,
        mark: Option<Mark>,
    ) -> Outcome {
        let (window, mut used) = (address::window(address), marks.shuffled(&[location.base], lane));
        if window == address::window(address::SHARED) {
            bytes(address, size).for_each(|at| note(&mut self.block.marks, at, mark));
        } else if address::STACK_WINDOWS.contains(&window) {
            bytes(address, size).for_each(|at| note(&mut marks.stacks, (lane, at), mark));
        } else {
            used = used.or(mark).or(marks.leader(lane));
        }
        let Some(used) = used else { return Ok(()) };
        let place = match self.context.resources.region(address, size, true) {
            Some(region) => format!("at offset {} of {}", address.wrapping_sub(region.base) as i64, region.describe()),
            None => "through this pointer".to_owned(),
        };
        Err(report(self.context, lane, used, &place))
    }
}

fn bytes(address: u64, size: usize) -> impl Iterator<Item = u64> {
    (0..size as u64).map(move |offset| address.wrapping_add(offset))
}

fn note<K: Eq + std::hash::Hash>(memory: &mut std::collections::HashMap<K, Mark>, key: K, mark: Option<Mark>) {
    match mark {
        Some(mark) => _ = memory.insert(key, mark),
        None if !memory.is_empty() => _ = memory.remove(&key),
        None => {}
    }
}

impl Marks {
    /// Hands over the marks of arguments or results, once a lane has gone from one operation to another by a call or
    /// a return. `frame` is what its [`PARAMS`] held before.
    pub(super) fn pass(
        &mut self,
        context: &Context<'_>,
        registers: &Registers,
        lane: usize,
        frame: u32,
        [from, to]: [Pc; 2],
    ) {
        let program = context.program;
        let action = |pc: Pc| program.ops.get(pc as usize).map(|op| &op.action);
        let routine = |pc: Pc| program.routines[program.origins[pc as usize].0].as_ref();
        let (values, places, stale) = match (action(from), routine(to), routine(from), action(to.wrapping_sub(1))) {
            (Some(Action::Call(call)), Some(callee), ..) => (&call.arguments, &callee.params, &[][..]),
            (_, _, Some(callee), Some(Action::Call(call))) => (&callee.returns, &call.results, &callee.slots[..]),
            _ => return,
        };
        let param = |frame: u32, offset: usize| (lane, u64::from(frame) << 32 | offset as u64);
        let collect = |value: &Argument| match *value {
            Argument::Register(reg) => vec![self.get(reg, lane); 8],
            Argument::Param { offset, size } => {
                (offset..offset + size).map(|at| self.stacks.get(&param(frame, at)).copied()).collect()
            }
        };
        let passed: Vec<Vec<_>> = values.iter().map(collect).collect();
        // A recursive function gets its earlier values back, without their marks.
        stale.iter().for_each(|&slot| self.erase(Reg::dest(slot), 1 << lane));
        for (marks, place) in passed.into_iter().zip(places) {
            match *place {
                Argument::Register(reg) => self.set(registers, reg, lane, marks.into_iter().flatten().next()),
                Argument::Param { offset, .. } => {
                    let frame = registers.row(PARAMS)[lane];
                    (offset..).zip(marks).for_each(|(at, mark)| note(&mut self.stacks, param(frame, at), mark));
                }
            }
        }
    }
}

#[cold]
fn report(context: &Context<'_>, lane: usize, mark: Mark, place: &str) -> Fault {
    match mark {
        Mark::Shuffle { pc, reader, source, is_outside_mask } => {
            let why = if is_outside_mask { "is outside the mask" } else { "has exited or does not exist" };
            let message = format!(
                "the write {place} depends on the shuffle at {}, where lane {reader} reads lane {source}, which {why}",
                context.position([pc])
            );
            fault(lane, ErrorKind::AbsentLane, message)
                .with_help("let every lane take part with a neutral value, or ignore what comes from the others")
        }
        Mark::Nan { pc, operands } => {
            let name = |magnitude| match magnitude {
                Magnitude::Zero => "0",
                Magnitude::Positive => "a positive number",
                Magnitude::Negative => "a negative number",
                Magnitude::Infinity => "inf",
                Magnitude::NegativeInfinity => "-inf",
            };
            let instruction = context.instruction(pc);
            // A sum that was fused with a product has three operands.
            let is_fused = context.program.flows[pc as usize].sources[2] != Reg::ZERO;
            let (opcode, count) =
                if is_fused { ("fma", 3) } else { (instruction.opcode(), instruction.operands.len() - 1) };
            let operands: Vec<_> = operands.into_iter().flatten().take(count).map(name).collect();
            let how = if operands.is_empty() {
                "the maths library".to_owned()
            } else {
                format!("`{opcode}({})`", operands.join(", "))
            };
            let message =
                format!("the write {place} stores a NaN that was made at {} by {how}", context.position([pc]));
            fault(lane, ErrorKind::Nan, message)
        }
    }
}
