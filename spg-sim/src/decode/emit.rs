//! The ways to add an operation.
//!
//! Common instructions use [`Decoder::map`], which compiles a vectorised loop for each. Rare ones use
//! [`Decoder::scalar`], which shares one loop among all and so costs no compile time.

use spg_ptx::Type;

use super::decoder::Decoder;
use super::slots::visit_registers;
use crate::Result;
use crate::program::{Action, Compute, Effect, Flow, Guard, Op};
use crate::registers::{Reg, Registers, SINK, Value, WARP, ZERO, lanes, row};

/// The weight of an operation that is done lane by lane.
pub(super) const SCALAR: u32 = 30;
/// The weight of one that also rounds in software, or calls the host's maths library.
pub(super) const SLOW: u32 = 100;

pub(super) type Scalar = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

impl Decoder<'_> {
    pub(super) fn set_guard(&mut self) {
        self.guard = None;
        let Some(guard) = self.current().guard else { return };
        let mut slot = self.registers.read(guard.register, &mut self.out.slots).low;
        let mut is_overwritten = false;
        if let Some(result) = self.current().operands.first() {
            visit_registers(result, &mut |register| is_overwritten |= register == guard.register);
        }
        // An instruction may become several operations, all of which must see the old value.
        if is_overwritten {
            let saved = self.out.slots.scratch();
            self.copy_register(Reg::dest(saved), Reg::source(slot));
            slot = saved;
        }
        self.guard = Some(Guard { slot, negated: guard.negated });
    }

    pub(super) fn emit(&mut self, action: Action, weight: u32) {
        self.out.program.ops.push(Op { action, guard: self.guard, weight });
        self.out.program.origins.push(self.origin);
        self.out.program.flows.push(Flow::NONE);
    }

    /// Sets the weight of the latest operation.
    pub(super) fn weigh(&mut self, weight: u32) {
        self.out.program.ops.last_mut().into_iter().for_each(|op| op.weight = weight);
    }

    pub(super) fn effect(&mut self, effect: Effect, weight: u32) -> Result<()> {
        self.emit(Action::Effect(Box::new(effect)), weight);
        Ok(())
    }

    pub(super) fn compute(&mut self, dest: Reg, sources: [Reg; 4], compute: Compute, weight: u32) {
        let (flow, pc) = (self.flow(dest, sources), self.out.program.ops.len());
        self.emit(Action::Compute(compute), weight);
        self.out.program.flows[pc] = flow;
    }

    pub(super) fn map<A: Value, B: Value, C: Value, D: Value>(
        &mut self,
        dest: Reg,
        sources: [Reg; 3],
        f: impl Fn(A, B, C) -> D + Copy + Send + Sync + 'static,
    ) {
        let ([a, b, c], weight) = (sources, 2 * u32::from(A::WIDE || D::WIDE));
        self.compute(dest, [a, b, c, Reg::ZERO], Box::new(move |registers| registers.map(dest, sources, f)), weight);
    }

    pub(super) fn map1<A: Value, D: Value>(
        &mut self,
        dest: Reg,
        a: Reg,
        f: impl Fn(A) -> D + Copy + Send + Sync + 'static,
    ) {
        self.map(dest, [a, Reg::ZERO, Reg::ZERO], move |a, _: u32, _: u32| f(a));
    }

    pub(super) fn map2<A: Value, B: Value, D: Value>(
        &mut self,
        dest: Reg,
        [a, b, _]: [Reg; 3],
        f: impl Fn(A, B) -> D + Copy + Send + Sync + 'static,
    ) {
        self.map(dest, [a, b, Reg::ZERO], move |a, b, _: u32| f(a, b));
    }

    pub(super) fn copy_register(&mut self, dest: Reg, source: Reg) {
        if dest.high == SINK { self.map1(dest, source, |a: u32| a) } else { self.map1(dest, source, |a: u64| a) }
    }

    /// A register for a value of type `ty` that lives until the end of the instruction: as written, and as read.
    pub(super) fn scratch(&mut self, ty: Type) -> (Reg, Reg) {
        let low = self.out.slots.scratch();
        let high = (ty.size() == 8).then(|| self.out.slots.scratch());
        (Reg { low, high: high.unwrap_or(SINK) }, Reg { low, high: high.unwrap_or(ZERO) })
    }

    pub(super) fn scalar_into(&mut self, dest: Reg, sources: [Reg; 4], weight: u32, f: Scalar) {
        let run = move |registers: &mut Registers| {
            let mut results = [0; WARP];
            {
                let [a, b, c, d] = sources.map(|source| registers.view::<u64>(source));
                lanes(registers.active).for_each(|lane| results[lane] = f([a(lane), b(lane), c(lane), d(lane)]));
            }
            registers.set_row(dest.low, &row(|lane| results[lane] as u32));
            registers.set_row(dest.high, &row(|lane| (results[lane] >> 32) as u32));
        };
        self.compute(dest, sources, Box::new(run), weight);
    }

    /// The whole instruction, whose sources have these types, as a function of their bits.
    pub(super) fn scalar(
        &mut self,
        types: &[Type],
        weight: u32,
        f: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) -> Result<()> {
        let (dest, sources) = self.operands(types)?;
        self.scalar_into(dest, sources, weight, Box::new(f));
        Ok(())
    }
}
