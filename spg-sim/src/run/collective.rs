//! Shuffles, votes and the other operations in which the lanes of a warp wait for one another.

use super::context::Context;
use super::fault::{Outcome, fault};
use super::machine::BlockState;
use super::warp::Warp;
use crate::ErrorKind;
use crate::program::{Action, Collective, Exchange, Pc};
use crate::registers::{Lanes, WARP, first_lane, lanes, mask_where, row};

/// The lane that a shuffle reads from, if it is in range.
pub(super) fn shuffle_source(kind: Exchange, lane: usize, operand: u64, control: u64) -> Option<usize> {
    let (operand, segment) = (operand as usize % WARP, (control >> 8) as usize % WARP);
    let bound = lane & segment | (control as usize % WARP) & !segment;
    match kind {
        Exchange::ShuffleUp => lane.checked_sub(operand).filter(|&source| source >= bound),
        Exchange::ShuffleDown => Some(lane + operand).filter(|&source| source <= bound),
        Exchange::ShuffleXor => Some(lane ^ operand).filter(|&source| source <= bound),
        _ => Some(lane & segment | operand & !segment).filter(|&source| source <= bound),
    }
}

/// The result of a vote, match or reduction among `peers`, and its predicate, for a lane whose own value is `own`.
fn combine(kind: Exchange, peers: u32, values: &[u64; WARP], own: u64) -> (u64, bool) {
    let those = |test: &dyn Fn(u64) -> bool| {
        lanes(peers).filter(|&lane| test(values[lane])).fold(0, |mask, lane| mask | 1 << lane)
    };
    let all = || lanes(peers).map(|lane| values[lane]);
    let order = |signed: bool| move |value: &u64| *value as u32 ^ u32::from(signed) << 31;
    let truth = |holds: bool| u64::from(holds).wrapping_neg();
    let result = match kind {
        Exchange::All => truth(all().all(|value| value != 0)),
        Exchange::Any => truth(all().any(|value| value != 0)),
        Exchange::Uniform => truth(all().all(|value| value == own)),
        Exchange::Ballot => those(&|value| value != 0),
        Exchange::MatchAny => those(&|value| value == own),
        Exchange::MatchAll if all().all(|value| value == own) => return (peers.into(), true),
        Exchange::Add => all().fold(0, u64::wrapping_add),
        Exchange::Min { signed } => all().min_by_key(order(signed)).unwrap_or(own),
        Exchange::Max { signed } => all().max_by_key(order(signed)).unwrap_or(own),
        Exchange::And => all().fold(!0, |a, b| a & b),
        Exchange::Or => all().fold(0, |a, b| a | b),
        Exchange::Xor => all().fold(0, |a, b| a ^ b),
        _ => 0,
    };
    (result, false)
}

impl Warp {
    /// Does the operation now if the active lanes wait for nobody else.
    pub(super) fn try_collective(
        &mut self,
        context: &Context<'_>,
        block: &mut BlockState,
        op: &Collective,
        pc: Pc,
    ) -> Outcome<bool> {
        let (active, members) = (self.registers.active, self.registers.row(op.members.low));
        if context.launch.checks.strict
            && let Some(lane) = lanes(active).find(|&lane| members[lane] & 1 << lane == 0)
        {
            let message = format!(
                "lane {lane} takes part in a warp-level operation whose mask {:#010x} leaves it out",
                members[lane]
            );
            return Err(fault(lane, ErrorKind::Barrier, message));
        }
        let absent = self.live & !active;
        let is_complete = active & mask_where(|lane| members[lane] & absent != 0) == 0;
        if is_complete {
            self.exchange(context, block, active, &[op; WARP], &[pc; WARP]);
        }
        Ok(is_complete)
    }

    /// Does each waiting operation whose members have all come, though perhaps to different instructions.
    pub(super) fn finish_collectives(&mut self, context: &Context<'_>, block: &mut BlockState) {
        let op_of = |lane: usize| match &context.program.ops.get(self.pcs[lane] as usize)?.action {
            Action::Collective(op) => Some(&**op),
            _ => None,
        };
        let Some(any) = op_of(first_lane(self.at_collective)) else { return };
        let ops: [_; WARP] = std::array::from_fn(|lane| op_of(lane).unwrap_or(any));
        let mut pending = self.at_collective;
        while pending != 0 {
            let key = |lane: usize| (ops[lane].kind, self.registers.row(ops[lane].members.low)[lane]);
            let wanted = key(first_lane(pending));
            let present = pending & mask_where(|lane| key(lane) == wanted);
            pending &= !present;
            if wanted.1 & self.live & !present == 0 {
                let pcs = *self.pcs;
                self.exchange(context, block, present, &ops, &pcs);
                self.at_collective &= !present;
                lanes(present).for_each(|lane| self.pcs[lane] += 1);
            }
        }
    }

    fn exchange(
        &mut self,
        context: &Context<'_>,
        block: &mut BlockState,
        present: u32,
        ops: &[&Collective; WARP],
        pcs: &Lanes<Pc>,
    ) {
        let (warp, mut order) = (self.first_thread / WARP, block.strict.as_mut().map(|strict| &mut strict.order));
        order.iter_mut().for_each(|order| order.meet(warp));
        self.marks.iter_mut().for_each(|marks| marks.exchange(context, &self.registers, present, ops, pcs));
        let (registers, kind) = (&mut self.registers, ops[first_lane(present)].kind);
        // A shuffle from a lane that takes no part gives zero.
        let values = row(|lane| if present & 1 << lane == 0 { 0 } else { registers.get(ops[lane].sources[0], lane) });
        let mut last = None;
        for lane in lanes(present) {
            let (op, own) = (ops[lane], values[lane]);
            let members = registers.row(op.members.low)[lane];
            let (result, predicate) = match kind {
                _ if kind.is_shuffle() => {
                    let source = shuffle_source(
                        kind,
                        lane,
                        registers.get(op.sources[1], lane),
                        registers.get(op.sources[2], lane),
                    );
                    (values[source.unwrap_or(lane)], source.is_some())
                }
                Exchange::Elect => (first_lane(members & present) as u64, lane == first_lane(members & present)),
                _ => match last {
                    Some((same, outcome)) if same == members && kind != Exchange::MatchAny => outcome,
                    _ => {
                        if let (Exchange::Sync, Some(order)) = (kind, &mut order) {
                            order.synchronize_lanes(warp, members);
                        }
                        last.insert((members, combine(kind, members & present, &values, own))).1
                    }
                },
            };
            registers.put(op.dest, lane, result);
            registers.put(op.predicate, lane, u64::from(predicate).wrapping_neg());
        }
    }
}
