//! Follows doubtful values through a warp's registers: what a shuffle took from an absent lane, and NaNs.
//!
//! Both are harmless until they are stored, and correct kernels make and drop them all the time.

use std::collections::HashMap;

use super::collective::shuffle_source;
use super::context::Context;
use crate::float::Float;
use crate::program::{Action, Collective, Compute, Exchange, Flow, Nans, Op, Pc, Rule};
use crate::registers::{Lanes, Reg, Registers, SINK, WARP, lanes, mask_where, row};

/// Where a doubtful value came from.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Shuffle { pc: Pc, reader: u8, source: u8, is_outside_mask: bool },
    Nan { pc: Pc, operands: [Option<Magnitude>; 3] },
}

/// What there is to say of a number from which a NaN was made.
#[derive(Clone, Copy)]
pub(super) enum Magnitude {
    Zero,
    Positive,
    Negative,
    Infinity,
    NegativeInfinity,
}

impl Magnitude {
    fn of(value: f64) -> Self {
        match value {
            0. => Self::Zero,
            f64::INFINITY => Self::Infinity,
            f64::NEG_INFINITY => Self::NegativeInfinity,
            ..0. => Self::Negative,
            _ => Self::Positive,
        }
    }
}

impl Mark {
    pub(super) fn is_shuffle(&self) -> bool {
        matches!(self, Self::Shuffle { .. })
    }

    /// Whether it can hold for these bits. A quiet NaN of any format starts as one of half precision does.
    pub(super) fn fits(&self, bits: u64) -> bool {
        self.is_shuffle() || (0..4).any(|part| bits >> (16 * part) & 0x7e00 == 0x7e00)
    }
}

/// The marks of one warp.
#[derive(Default)]
pub(super) struct Marks {
    /// For each slot, a mask of the lanes that have a mark, and those marks. Both are empty until there is one.
    masks: Vec<u32>,
    rows: Vec<Lanes<Option<Mark>>>,
    /// By lane and address.
    pub(super) stacks: HashMap<(usize, u64), Mark>,
    /// The lanes that have computed with a NaN from outside. A literal one of the maths library may stand for that.
    given_nans: u32,
    /// The lanes that run the current operation only because of a doubtful value.
    led: u32,
    /// For each of them the operations for which that lasts, and the value's mark.
    detours: Lanes<(Pc, Pc, Option<Mark>)>,
}

impl Marks {
    pub(super) fn clear(&mut self) {
        self.masks.clear();
        self.stacks.clear();
        (self.given_nans, self.led) = (0, 0);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.masks.is_empty()
    }

    fn mask(&self, reg: Reg) -> u32 {
        if self.is_empty() { 0 } else { self.masks[reg.low as usize] | self.masks[reg.high as usize] }
    }

    pub(super) fn get(&self, reg: Reg, lane: usize) -> Option<Mark> {
        let of = |slot| {
            self.masks
                .get(slot as usize)
                .filter(|&mask| mask & 1 << lane != 0)
                .and_then(|_| self.rows[slot as usize][lane])
        };
        of(reg.low).or_else(|| of(reg.high))
    }

    /// The first mark of a shuffle among some registers.
    pub(super) fn shuffled(&self, regs: &[Reg], lane: usize) -> Option<Mark> {
        regs.iter().find_map(|&reg| self.get(reg, lane).filter(Mark::is_shuffle))
    }

    /// The mark of the value that made a lane run the current operation.
    pub(super) fn leader(&self, lane: usize) -> Option<Mark> {
        self.detours[lane].2.filter(|_| self.led & 1 << lane != 0)
    }

    pub(super) fn set(&mut self, registers: &Registers, reg: Reg, lane: usize, mark: Option<Mark>) {
        if mark.is_none() {
            return self.erase(reg, 1 << lane);
        }
        self.masks.resize(registers.slots.len(), 0);
        self.rows.resize(registers.slots.len(), [None; WARP]);
        for slot in [reg.low, reg.high].into_iter().filter(|&slot| slot != SINK) {
            self.masks[slot as usize] |= 1 << lane;
            self.rows[slot as usize][lane] = mark;
        }
    }

    pub(super) fn erase(&mut self, reg: Reg, lanes: u32) {
        if !self.is_empty() {
            [reg.low, reg.high].into_iter().for_each(|slot| self.masks[slot as usize] &= !lanes);
        }
    }

    /// Looks at the guard of the operation that a group of lanes has come to.
    pub(super) fn steer(&mut self, op: &Op, pc: Pc, group: u32, active: u32) {
        for lane in lanes(self.led & group) {
            let (start, end, _) = self.detours[lane];
            self.led &= !(u32::from(!(start..end).contains(&pc)) << lane);
        }
        if let Action::Barrier(barrier) = &op.action {
            self.erase(barrier.dest, active);
        }
        let Some(guard) = op.guard.map(|guard| Reg::source(guard.slot)) else { return };
        // What lies between a branch and its target runs only if the branch is not taken.
        let (chosen, end) = match op.action {
            Action::Branch(target) => (group & !active, target),
            _ => (active, pc + 1),
        };
        for lane in lanes(chosen & self.mask(guard) & !self.led) {
            self.detours[lane] = (pc, end, self.shuffled(&[guard], lane));
            self.led |= u32::from(self.detours[lane].2.is_some()) << lane;
        }
    }

    /// Runs an operation on registers, and marks its result.
    pub(super) fn compute(&mut self, context: &Context<'_>, registers: &mut Registers, compute: &Compute, pc: Pc) {
        let flow = &context.program.flows[pc as usize];
        let makes_nans = context.launch.checks.nan && matches!(flow.nans, Nans::Made(_) | Nans::Literal(_));
        let marked = flow.sources.iter().fold(0, |all, &source| all | self.mask(source)) & registers.active;
        if marked == 0 && !makes_nans {
            self.erase(flow.dest, registers.active);
            return compute(registers);
        }
        // The result may take the place of a source.
        let old = row(registers.view::<u64>(flow.dest));
        compute(registers);
        let operands = |lane| {
            let value = |source: Reg| match source.low == flow.dest.low {
                true if flow.dest.high == SINK => old[lane] & u64::from(u32::MAX),
                true => old[lane],
                false => registers.get(source, lane),
            };
            flow.sources.map(value)
        };
        let results = registers.view::<u64>(flow.dest);
        let nans = if makes_nans { mask_where(|lane| flow.nans.is_nan(results(lane))) & registers.active } else { 0 };
        for lane in lanes(marked | nans) {
            let mark = self.result(flow, pc, lane, operands(lane), results(lane), makes_nans);
            self.given_nans |= if mark.is_none() { nans & 1 << lane } else { 0 };
            self.set(registers, flow.dest, lane, mark);
        }
        self.erase(flow.dest, registers.active & !(marked | nans));
    }

    fn result(
        &self,
        flow: &Flow,
        pc: Pc,
        lane: usize,
        values: [u64; 4],
        result: u64,
        makes_nans: bool,
    ) -> Option<Mark> {
        let mut marks = flow.sources.map(|source| self.get(source, lane));
        let is_settled_by = |value: u64| (0..2).any(|at| marks[at].is_none() && values[at] == value);
        match flow.rule {
            Rule::Select => {
                marks[usize::from(values[2] != 0)] = None;
                marks[2].take_if(|mark| !mark.is_shuffle());
            }
            Rule::Product if is_settled_by(0) => {
                marks[..2].iter_mut().for_each(|it| _ = it.take_if(|it| it.is_shuffle()))
            }
            Rule::Either if is_settled_by(u32::MAX.into()) => return None,
            _ => {}
        }
        let marks = marks.into_iter().flatten();
        if let Some(mark) = marks.clone().find(Mark::is_shuffle) {
            return Some(mark);
        }
        let inherited = marks.clone().next();
        match flow.nans {
            Nans::Moved => {
                inherited.filter(|mark| mark.fits(if flow.dest.high == SINK { result & 0xffff_ffff } else { result }))
            }
            nans if !nans.is_nan(result) => None,
            _ if inherited.is_some() || !makes_nans => inherited,
            Nans::Made(ty) => {
                let format = Float::of(ty)?;
                let is_nan = |bits: u64, shift| format.widen(bits >> shift).is_nan();
                let is_new = |&shift: &u32| is_nan(result, shift) && !values.iter().any(|&it| is_nan(it, shift));
                let shift = Nans::parts(ty).find(is_new)?;
                Some(Mark::Nan {
                    pc,
                    operands: [0, 1, 2].map(|at| Some(Magnitude::of(format.widen(values[at] >> shift)))),
                })
            }
            _ => (self.given_nans & 1 << lane == 0).then_some(Mark::Nan { pc, operands: [None; 3] }),
        }
    }

    /// Marks the results of a warp-level operation, before it is done.
    pub(super) fn exchange(
        &mut self,
        context: &Context<'_>,
        registers: &Registers,
        present: u32,
        ops: &[&Collective; WARP],
        pcs: &Lanes<Pc>,
    ) {
        let given = |lane: usize| self.get(ops[lane].sources[0], lane);
        let result = |lane: usize| {
            let (op @ &Collective { kind, sources: [_, operand, control], .. }, pc) = (ops[lane], pcs[lane]);
            let members = registers.row(op.members.low)[lane];
            match kind {
                _ if kind.is_shuffle() => {
                    let source = shuffle_source(kind, lane, registers.get(operand, lane), registers.get(control, lane));
                    let source = source.unwrap_or(lane);
                    let is_outside_mask = members & 1 << source == 0;
                    if context.launch.checks.strict && (is_outside_mask || present & 1 << source == 0) {
                        return Some(Mark::Shuffle { pc, reader: lane as u8, source: source as u8, is_outside_mask });
                    }
                    self.shuffled(&[operand], lane).or_else(|| given(source).filter(|_| present & 1 << source != 0))
                }
                Exchange::Add
                | Exchange::Min { .. }
                | Exchange::Max { .. }
                | Exchange::And
                | Exchange::Or
                | Exchange::Xor => lanes(members & present).find_map(|peer| given(peer).filter(Mark::is_shuffle)),
                // A vote has a bit for each lane, and the doubtful ones are usually masked off.
                _ => None,
            }
        };
        let mut results = [None; WARP];
        lanes(present).for_each(|lane| results[lane] = result(lane));
        for lane in lanes(present) {
            self.erase(ops[lane].predicate, 1 << lane);
            self.set(registers, ops[lane].dest, lane, results[lane]);
        }
    }
}
