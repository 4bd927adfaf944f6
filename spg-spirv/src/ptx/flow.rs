//! Calls, which are all inlined, and branches.
//!
//! A branch that a constant decides is left out, with the blocks that only it leads to. A loop that asks to be unrolled
//! is written out round by round, if constants count them. Neither is done where lanes must keep count of one another.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::ops::Range;

use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{Op, Word};
use spg_abi::Scalar::{Bool, Uint};

use super::contents::Contents;
use super::over_limit;
use super::pointers::Place;
use super::scopes::{self, FUNCTION, Scopes};
use super::translator::{Item, Translator, Values, assign, unknown};
use super::value::Value;
use super::waves::needs_lanes;
use super::writer::{Label, emit};
use crate::error::{Result, malformed};
use crate::index::Operands;

const MAX_DEPTH: u64 = 128;

/// The instructions of a branch that may also run where it is not taken.
const MAX_HOISTED: usize = 8;

/// A loop stays one if it has more rounds than this, or comes after more instructions.
const MAX_UNROLLED_ROUNDS: usize = 256;
const MAX_UNROLLED_INSTRUCTIONS: u64 = 200_000;

/// One call of a function.
struct Call<'a> {
    body: &'a [Block],
    /// The blocks of each loop, by its header. Without them, every block is translated and nothing is known in it.
    loops: Option<HashMap<Word, Range<usize>>>,
    /// What is known at each block that some branch has reached, until it is translated.
    reached: HashMap<Word, Contents<'a>>,
    /// The same at the function's end, and the result of each return.
    returned: Option<Contents<'a>>,
    results: Vec<Values<'a>>,
    scopes: Scopes,
    blocks: HashMap<Word, Target<'a>>,
    /// For each scope, its join and the lanes that entered it.
    joins: Vec<Label>,
    entered: Vec<Value<'a>>,
    /// The scope that a lane is on its way out of.
    leaving: Value<'a>,
    result: Values<'a>,
    /// The results that were worked out before the branch to their block.
    hoisted: HashSet<Word>,
}

struct Target<'a> {
    block: &'a Block,
    /// Where branches come in: from above, or within a loop from its earlier rounds.
    label: Label,
    is_loop: bool,
    /// The lanes that come to it together.
    active: Option<Value<'a>>,
    /// Each phi, and the registers that a branch leaves its value in.
    phis: Vec<(&'a Instruction, Values<'a>)>,
}

impl<'a> Translator<'a> {
    /// Translates a function's body here, and gives its result.
    pub(super) fn inline(&mut self, id: Word, arguments: Vec<Item<'a>>) -> Result<Values<'a>> {
        let function = self.shader.functions.get(&id).map(|&at| &self.index.module.functions[at]);
        let function = function.ok_or_else(|| malformed(format!("function %{id} is missing")))?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(over_limit(self.depth, "calls within one another", MAX_DEPTH));
        }
        function.parameters.iter().zip(arguments).for_each(|(it, argument)| self.define_item(it, argument));
        let scopes = Scopes::new(function, |it| needs_lanes(it, self.index, &self.shader.wave_functions))?;
        let start = function.blocks.first().map(|first| (scopes::label(first), take(&mut self.contents)));
        let mut call = Call {
            body: &function.blocks,
            loops: scopes::loops(function).filter(|_| !scopes.list[FUNCTION].is_tracked),
            reached: start.into_iter().collect(),
            returned: None,
            results: Vec::new(),
            blocks: HashMap::new(),
            joins: scopes.list.iter().map(|_| self.out.label()).collect(),
            entered: vec![self.active; scopes.list.len()],
            leaving: self.out.variable(Uint),
            result: self.registers(self.index.definition(id)?)?,
            hoisted: HashSet::new(),
            scopes,
        };
        for block in &function.blocks {
            let phis = block.instructions.iter().filter(|it| it.op() == Op::Phi);
            let phis = phis.map(|phi| Ok((phi, self.registers(phi)?))).collect::<Result<_>>()?;
            let is_loop = scopes::is_loop(block);
            let target = Target { block, label: self.out.label(), is_loop, active: None, phis };
            call.blocks.insert(scopes::label(block), target);
        }
        let caller = self.out.location();
        self.blocks(0..function.blocks.len(), &mut call)?;
        self.out.place(call.joins[FUNCTION]);
        self.out.set_location(caller);
        self.active = call.entered[FUNCTION];
        self.depth -= 1;
        self.contents = call.returned.unwrap_or_default();
        let locals = function.blocks.iter().take(1).flat_map(|first| &first.instructions);
        locals.filter_map(|it| it.result_id).for_each(|local| self.contents.forget(local));
        Ok(match &mut call.results[..] {
            [only] if call.loops.is_some() => take(only),
            _ => call.result,
        })
    }

    fn blocks(&mut self, Range { start: mut at, end }: Range<usize>, call: &mut Call<'a>) -> Result<()> {
        while let Some(block) = call.body[..end].get(at) {
            match call.loops.as_ref().and_then(|loops| loops.get(&scopes::label(block))).cloned() {
                Some(blocks) => {
                    at = blocks.end;
                    self.whole_loop(blocks, call)?;
                }
                None => {
                    at += 1;
                    self.block_if_reached(block, call)?;
                }
            }
        }
        Ok(())
    }

    fn whole_loop(&mut self, blocks: Range<usize>, call: &mut Call<'a>) -> Result<()> {
        let (header, rest) = (&call.body[blocks.start], blocks.start + 1..blocks.end);
        let id = scopes::label(header);
        let is_unrolled = scopes::asks_for_unrolling(header) && !self.known.rolled.contains(&id);
        call.blocks.entry(id).and_modify(|target| target.is_loop = !is_unrolled);
        let Some(contents) = call.reached.remove(&id) else { return self.blocks(rest, call) };
        self.contents = contents;
        if !is_unrolled {
            self.forget_written(&call.body[blocks]);
            self.block(header, call)?;
            self.blocks(rest, call)?;
            call.reached.remove(&id);
            call.blocks.entry(id).and_modify(|target| target.label = self.out.label());
            return Ok(());
        }
        // Only the last round may leave, since the code after the loop uses that round's registers.
        let waiting = take(&mut call.reached);
        for round in 1.. {
            self.block(header, call)?;
            self.blocks(rest.clone(), call)?;
            let Some(contents) = call.reached.remove(&id) else { break };
            let is_too_long = round > MAX_UNROLLED_ROUNDS || self.instructions > MAX_UNROLLED_INSTRUCTIONS;
            if is_too_long || !call.reached.is_empty() {
                self.found.rolled.insert(id);
                break;
            }
            self.contents = contents;
        }
        waiting.into_iter().for_each(|(target, contents)| call.reach(target, contents));
        Ok(())
    }

    fn block_if_reached(&mut self, block: &'a Block, call: &mut Call<'a>) -> Result<()> {
        self.contents = match (call.reached.remove(&scopes::label(block)), &call.loops) {
            (_, None) => Contents::default(),
            (Some(contents), _) => contents,
            (None, _) => return self.count_instruction(),
        };
        self.block(block, call)
    }

    fn block(&mut self, block: &'a Block, call: &mut Call<'a>) -> Result<()> {
        let id = scopes::label(block);
        self.count_instruction()?;
        self.enter(block, call)?;
        for (phi, incoming) in &call.blocks[&id].phis {
            self.define(phi, incoming.iter().map(|value| value.copy()).collect())?;
        }
        let Some((end, body)) = block.instructions.split_last() else { return Err(malformed("a block is empty")) };
        for it in body.iter().filter(|it| !matches!(it.op(), Op::Phi | Op::LoopMerge | Op::SelectionMerge)) {
            if !it.result_id.is_some_and(|id| call.hoisted.remove(&id)) {
                self.instruction(it)?;
            }
        }
        let scope = call.scopes.ends_in[&id];
        let (mut cases, mut default) = match end.op() {
            Op::Branch => (Vec::new(), end.id(0)?),
            // The block for true usually comes next.
            Op::BranchConditional => (vec![(!self.scalar(end, 0)?.convert(Bool), end.id(2)?)], end.id(1)?),
            Op::Switch => (self.cases(end)?, end.id(1)?),
            // Votes and barriers wait for no lane that has exited. At a join, it would keep others from a barrier.
            Op::Return if self.depth == 1 => {
                self.out.line("ret");
                return Ok(());
            }
            Op::Return | Op::ReturnValue | Op::Unreachable => {
                if end.op() == Op::ReturnValue {
                    let result = self.operand(end, 0)?;
                    assign(&call.result, &result);
                    call.results.push(result);
                }
                call.returned = Some(take(&mut self.contents).meet(call.returned.take()));
                emit!(self.out, "bra {}", call.leave(scope, FUNCTION));
                return Ok(());
            }
            _ => return Err(unknown(end)),
        };
        if call.loops.is_some() && cases.iter().all(|(is_taken, _)| is_taken.bits().is_some()) {
            let taken = take(&mut cases).into_iter().find(|(is_taken, _)| is_taken.bits() != Some(0));
            default = taken.map_or(default, |(_, target)| target);
        } else if end.op() == Op::BranchConditional {
            end.ids().skip(1).try_for_each(|arm| self.hoist_divisions(arm, call))?;
        }
        for (is_taken, target) in cases.into_iter().filter(|&(_, target)| target != default) {
            let mut taking = self.active;
            if call.scopes.list[scope].is_tracked {
                taking = self.ballot(is_taken);
                self.active = self.active ^ taking;
            }
            let label = self.prepare_branch(id, target, taking, call)?;
            emit!(self.out, "@{is_taken} bra {label}");
            call.reach(target, self.contents.clone());
        }
        let label = self.prepare_branch(id, default, self.active, call)?;
        emit!(self.out, "bra {label}");
        call.reach(default, take(&mut self.contents));
        Ok(())
    }

    /// Does the integer divisions at the start of a branch before it, where they do no harm.
    ///
    /// Most of a division is the work on its divisor. Only outside a branch does the driver share that with other
    /// divisions, or take it out of a loop.
    fn hoist_divisions(&mut self, arm: Word, call: &mut Call<'a>) -> Result<()> {
        let Some(target) = call.blocks.get(&arm).filter(|_| call.scopes.ways_in.get(&arm) == Some(&1)) else {
            return Ok(());
        };
        let divides = |it: &Instruction| matches!(it.op(), Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod);
        let start: Vec<_> =
            target.block.instructions.iter().filter(|it| it.op() != Op::Line).take(MAX_HOISTED).collect();
        let count = start.iter().rposition(|it| divides(it)).map_or(0, |last| last + 1);
        for &it in &start[..count] {
            let is_harmless = match it.op() {
                Op::Load => self.pointer(it.id(0)?).is_ok_and(|from| matches!(from.place, Place::Registers { .. })),
                Op::IAdd | Op::ISub | Op::IMul | Op::Bitcast | Op::CompositeExtract => true,
                _ => divides(it),
            };
            if !is_harmless {
                break;
            }
            self.instruction(it)?;
            call.hoisted.extend(it.result_id);
        }
        Ok(())
    }

    /// Writes the labels of a block and of the scopes that end at it, and finds which lanes are there.
    fn enter(&mut self, block: &Block, call: &mut Call<'a>) -> Result<()> {
        let (id, is_ordered) = (scopes::label(block), call.loops.is_some());
        self.active = call.blocks[&id].active.unwrap_or(call.entered[FUNCTION]);
        for &at in call.scopes.joined_at.get(&id).into_iter().flatten().rev() {
            let scope = &call.scopes.list[at];
            self.place(&mut call.joins[at], is_ordered);
            self.active = call.entered[at];
            if scope.is_tracked && scope.is_escaped {
                let stays = call.leaving.compare("eq", at as i64);
                self.active = self.ballot(stays);
                emit!(self.out, "@!{stays} bra {}", call.joins[scope.parent]);
            }
        }
        let (innermost, opened) = (call.scopes.ends_in[&id], scopes::joins(block)?.len());
        call.entered[innermost + 1 - opened..=innermost].fill(self.active);
        let target = call.blocks.get_mut(&id).ok_or_else(|| malformed("a block has no label"))?;
        self.place(&mut target.label, is_ordered || target.is_loop);
        if target.is_loop {
            let whole_loop = innermost + 1 - opened;
            if call.scopes.list[whole_loop].is_tracked {
                self.active = *target.active.insert(self.active.copy());
                call.entered[whole_loop + 1..=innermost].fill(self.active);
            }
            self.out.place(target.label);
        }
        Ok(())
    }

    /// Writes a label. One that is renewed serves for the next round of a loop from here on.
    fn place(&self, label: &mut Label, is_renewed: bool) {
        self.out.place(*label);
        if is_renewed {
            *label = self.out.label();
        }
    }

    /// The condition for each block that a switch names.
    fn cases(&self, switch: &Instruction) -> Result<Vec<(Value<'a>, Word)>> {
        let selector = self.scalar(switch, 0)?;
        let mut cases: Vec<(Value<'a>, Word)> = Vec::new();
        for at in (2..switch.operands.len()).step_by(2) {
            let number = match switch.operands[at] {
                Operand::LiteralBit64(number) => number,
                _ => switch.literal(at)?.into(),
            };
            let (matches, target) = (selector.compare("eq", number as i64), switch.id(at + 1)?);
            match cases.iter_mut().find(|(_, known)| *known == target) {
                Some((any, _)) => *any = *any | matches,
                None => cases.push((matches, target)),
            }
        }
        Ok(cases)
    }

    /// Sets what the block `to` expects, and gives the label to go to. No harm is done if the branch is not taken.
    fn prepare_branch(&self, from: Word, to: Word, active: Value<'a>, call: &mut Call<'a>) -> Result<Label> {
        let scope = call.scopes.ends_in[&from];
        let target = call.blocks.get_mut(&to).ok_or_else(|| malformed("a branch leaves its function"))?;
        for (phi, incoming) in &target.phis {
            let way = (1..phi.operands.len()).step_by(2).find(|&at| phi.id(at) == Ok(from));
            assign(incoming, &self.operand(phi, way.ok_or_else(|| malformed("a phi lacks a value"))? - 1)?);
        }
        if let Some(left) = call.scopes.left(scope, to) {
            return Ok(call.leave(scope, left));
        }
        match target.active {
            _ if !call.scopes.list[scope].is_tracked => _ = target.active.get_or_insert(active),
            Some(shared) => shared.set(active),
            None if call.scopes.ways_in[&to] > 1 && !target.is_loop => target.active = Some(active.copy()),
            None => target.active = Some(active),
        }
        Ok(target.label)
    }
}

impl<'a> Call<'a> {
    fn reach(&mut self, block: Word, contents: Contents<'a>) {
        let earlier = self.reached.remove(&block);
        self.reached.insert(block, contents.meet(earlier));
    }

    /// Where a lane goes to get from within the scope `from` to the join of `left`.
    fn leave(&self, from: usize, left: usize) -> Label {
        if !self.scopes.list[from].is_tracked {
            return self.joins[left];
        }
        self.leaving.set(left as i64);
        self.joins[from]
    }
}
