//! A thread's calls and local memory.
//!
//! Every function has slots of its own, so a call saves registers only when it re-enters a function.

use std::ops::Range;

use super::context::Context;
use super::fault::{Outcome, fault};
use crate::program::{Action, Argument, Call, MAX_STACK_BYTES, Pc, Routine};
use crate::registers::{LOCALS, PARAMS, Registers};
use crate::{ErrorKind, address, names};

const MAX_CALL_DEPTH: usize = 4096;

const MORE_STACK: &str =
    "recurse less deeply, or raise SPG_STACK_BYTES; for `Device::simulator`, raise `SimulatorOptions::stack_bytes`";

/// About the frame that ptxas gives a function: its locals, arguments, the registers that it keeps, and its way back.
fn gpu_frame(routine: &Routine) -> usize {
    let [locals, params] = routine.frame;
    // Each argument is counted by both its caller and its callee.
    (locals + params / 2 + 4 * routine.slots.len() + 8).next_multiple_of(8)
}

#[derive(Default)]
pub(super) struct Stack {
    frames: Vec<Frame>,
    pub(super) bytes: Vec<u8>,
    /// In strict mode, whether each byte has been written.
    pub(super) written: Vec<bool>,
    /// The registers of functions that have been entered again.
    saved: Vec<u32>,
    /// Arguments or results on their way from one frame to another.
    passed: Vec<u8>,
}

struct Frame {
    function: usize,
    call_site: Pc,
    /// The bytes of its `.local` variables, and of its `.param` variables.
    areas: [Range<usize>; 2],
    is_reentry: bool,
    /// About what the calls down to this one take of a GPU's stack.
    gpu_bytes: usize,
}

/// The part of a frame that an address refers to.
pub(super) struct Area {
    pub(super) base: u64,
    pub(super) bytes: Range<usize>,
    pub(super) function: usize,
    pub(super) holds_params: bool,
}

impl Stack {
    pub(super) fn size(&self) -> usize {
        self.bytes.len() + self.saved.len() * 4
    }

    /// The calls that led to the running function, innermost first.
    pub(super) fn call_sites(&self) -> impl Iterator<Item = Pc> {
        self.frames.iter().skip(1).rev().map(|frame| frame.call_site)
    }

    #[inline]
    pub(super) fn area(&self, address: u64) -> Option<Area> {
        let window = address::window(address);
        let index = usize::try_from(window.checked_sub(address::STACK_WINDOWS.start)?).ok()?;
        let frame = self.frames.get(index / 2)?;
        let bytes = frame.areas[index % 2].clone();
        Some(Area { base: address::middle(window), bytes, function: frame.function, holds_params: index % 2 == 1 })
    }

    fn push(&mut self, routine: &Routine, function: usize, call_site: Pc, is_reentry: bool, strict: bool) {
        let (start, [locals, params]) = (self.bytes.len(), routine.frame);
        let areas = [start..start + locals, start + locals..start + locals + params];
        self.bytes.resize(areas[1].end, 0);
        if strict {
            self.written.resize(areas[0].end, false);
            self.written.resize(areas[1].end, true);
        }
        let gpu_bytes = self.frames.last().map_or(0, |caller| caller.gpu_bytes + gpu_frame(routine));
        self.frames.push(Frame { function, call_site, areas, is_reentry, gpu_bytes });
    }

    /// Points a lane's registers at the innermost frame.
    fn select(&self, registers: &mut Registers, lane: usize) {
        let window = address::STACK_WINDOWS.start + 2 * (self.frames.len() as u64 - 1);
        registers.slots[LOCALS as usize][lane] = (address::middle(window) >> 32) as u32;
        registers.slots[PARAMS as usize][lane] = (address::middle(window + 1) >> 32) as u32;
    }

    fn param(&self, offset: usize, size: usize) -> Range<usize> {
        let start = self.frames.last().map_or(0, |frame| frame.areas[1].start) + offset;
        start..start + size
    }

    /// Takes values from the innermost frame, for [`deliver`](Self::deliver).
    fn collect(&mut self, registers: &Registers, lane: usize, values: &[Argument]) {
        self.passed.clear();
        for &value in values {
            match value {
                Argument::Register(reg) => self.passed.extend(registers.get(reg, lane).to_le_bytes()),
                Argument::Param { offset, size } => {
                    self.passed.extend_from_slice(&self.bytes[self.param(offset, size)])
                }
            }
        }
    }

    fn deliver(&mut self, registers: &mut Registers, lane: usize, values: &[Argument], places: &[Argument]) {
        let mut at = 0;
        for (value, &place) in values.iter().zip(places) {
            let length = if let Argument::Param { size, .. } = *value { size } else { 8 };
            let bytes = &self.passed[at..at + length];
            at += length;
            match place {
                Argument::Register(reg) => registers.put(reg, lane, little_endian(bytes)),
                Argument::Param { offset, size } => {
                    let range = self.param(offset, size.min(length));
                    self.bytes[range].copy_from_slice(&bytes[..size.min(length)]);
                }
            }
        }
    }

    /// An argument of a call to a function that the simulator itself provides.
    pub(super) fn argument(&self, registers: &Registers, lane: usize, argument: Argument) -> u64 {
        match argument {
            Argument::Register(reg) => registers.get(reg, lane),
            Argument::Param { offset, size } => little_endian(&self.bytes[self.param(offset, size)]),
        }
    }

    /// Gives the result of such a call.
    pub(super) fn set_result(&mut self, registers: &mut Registers, lane: usize, call: &Call, value: u64) {
        self.passed.clear();
        self.passed.extend(value.to_le_bytes());
        self.deliver(registers, lane, &[Argument::Param { offset: 0, size: 8 }], &call.results);
    }
}

/// The value of up to the first eight bytes.
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Stack {
    pub(super) fn start(&mut self, context: &Context<'_>, registers: &mut Registers, lane: usize) {
        let Some(kernel) = &context.program.routines[context.entry] else { return };
        self.frames.clear();
        self.bytes.clear();
        self.written.clear();
        self.saved.clear();
        self.push(kernel, context.entry, 0, false, context.launch.checks.strict);
        self.select(registers, lane);
    }

    /// Makes the call at `pc`, and gives the place where the lane goes on.
    pub(super) fn call(
        &mut self,
        context: &Context<'_>,
        registers: &mut Registers,
        lane: usize,
        call: &Call,
        pc: Pc,
        steps: &mut u64,
    ) -> Outcome<Pc> {
        let target = registers.get(call.target, lane);
        let function = usize::try_from(target.wrapping_sub(address::FUNCTIONS)).unwrap_or(usize::MAX);
        let Some(Some(routine)) = context.program.routines.get(function).filter(|_| function != context.entry) else {
            return Err(fault(
                lane,
                ErrorKind::InvalidHandle,
                format!("call to {target:#x}, which is not a device function"),
            ));
        };
        let name = || names::plain(&context.module.ptx.functions[function].name);
        if call.arguments.len() != routine.params.len() {
            let (given, taken) = (call.arguments.len(), routine.params.len());
            return Err(fault(
                lane,
                ErrorKind::InvalidHandle,
                format!("call with {given} arguments to `{}`, which takes {taken}", name()),
            ));
        }
        let size = self.size() + routine.frame[0] + routine.frame[1];
        if self.frames.len() >= MAX_CALL_DEPTH || size > MAX_STACK_BYTES {
            let message = format!(
                "stack overflow on calling `{}`: a thread may nest \
                 {MAX_CALL_DEPTH} calls and use {MAX_STACK_BYTES} bytes",
                name()
            );
            return Err(fault(lane, ErrorKind::StackOverflow, message));
        }
        let allowed = context.launch.checks.stack_bytes;
        let used = self.frames.last().map_or(0, |caller| caller.gpu_bytes);
        if context.program.stack_grows && used + gpu_frame(routine) > allowed {
            let message = format!(
                "stack overflow on calling `{}`: {} nested calls take more than the {allowed} bytes that spg sets \
                 aside for them on a GPU",
                name(),
                self.frames.len()
            );
            let fault = fault(lane, ErrorKind::StackOverflow, message);
            return Err(fault.with_help(MORE_STACK));
        }
        let before = self.size();
        self.collect(registers, lane, &call.arguments);
        let is_reentry = self.frames.iter().rev().any(|frame| frame.function == function);
        if is_reentry {
            self.saved.extend(routine.slots.iter().map(|&slot| registers.row(slot)[lane]));
        }
        self.push(routine, function, pc, is_reentry, context.launch.checks.strict);
        self.select(registers, lane);
        self.deliver(registers, lane, &call.arguments, &routine.params);
        *steps += ((self.size() - before) / 64 + self.frames.len() / 16) as u64;
        Ok(routine.start)
    }

    pub(super) fn return_from_call(&mut self, context: &Context<'_>, registers: &mut Registers, lane: usize) -> Pc {
        let &Frame { function, call_site, ref areas, is_reentry, .. } =
            self.frames.last().expect("a return follows a call");
        let (Some(routine), Action::Call(call)) =
            (&context.program.routines[function], &context.program.ops[call_site as usize].action)
        else {
            unreachable!("a frame is made only by a call to a decoded function");
        };
        let start = areas[0].start;
        self.collect(registers, lane, &routine.returns);
        self.frames.pop();
        self.bytes.truncate(start);
        self.written.truncate(start);
        if is_reentry {
            let saved = self.saved.drain(self.saved.len() - routine.slots.len()..);
            routine.slots.iter().zip(saved).for_each(|(&slot, value)| registers.slots[slot as usize][lane] = value);
        }
        self.select(registers, lane);
        self.deliver(registers, lane, &routine.returns, &call.results);
        call_site + 1
    }
}
