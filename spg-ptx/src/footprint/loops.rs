//! What a loop's registers hold in each iteration, and how many iterations there are.

use std::collections::BTreeSet;

use spg_abi::footprint::{Binary, Bounds, Input, Integer, Term, TermId, Unary};

use super::blocks::Blocks;
use super::operands::{destinations, integer_type};
use super::terms::{ONE, Replacements, Sort, Terms, ZERO};
use super::walk::{Edge, Registers, Walk};
use crate::{Operand, Type};

/// How many iterations are spelled out for a value that has no formula, such as one that is halved each time.
const SPELLED_OUT: i64 = 32;
/// The most terms that the step of such a value may have.
const MAX_STEP_TERMS: usize = 24;

/// A register that one iteration hands to the next.
#[derive(Clone, Copy)]
struct Carried {
    /// What stood for it while the body was run.
    stand_in: TermId,
    first: TermId,
    next: TermId,
    ty: Type,
}

struct Loop<'a> {
    terms: &'a mut Terms,
    /// How often it has gone round. Every term that may change in the loop is newer than this.
    iteration: TermId,
    /// Each stand-in's value, in terms of the iteration.
    solved: Replacements,
    /// For each of the first iterations, what the values without a formula are.
    spelled_out: Vec<Replacements>,
}

impl Walk<'_> {
    /// Runs the loop that starts at `header`, and gives the ways out of it.
    pub(super) fn run_loop(
        &mut self,
        blocks: &Blocks,
        header: usize,
        reached: TermId,
        mut registers: Registers,
    ) -> Option<Vec<Edge>> {
        let function = self.frame.function;
        let iteration = self.terms.input(Input::Iteration(self.terms.list().len() as u32));
        let (is_run, first_found) = (self.terms.unknown_condition(), self.found.len());
        let code = blocks.loops[header].iter().flat_map(|&block| blocks.instructions[block].clone());
        let set = code.flat_map(|index| destinations(&function.instructions[index]));
        let set: BTreeSet<usize> = set
            .filter_map(|operand| match operand {
                Operand::Register(register) | Operand::Part(register, _) => Some(register.index()),
                _ => None,
            })
            .collect();
        let mut carried = Vec::new();
        for &register in &set {
            let (Some(first), ty) = (registers[register], function.registers[register].ty) else { continue };
            // It gets a formula with the right low bits only, so nothing may be concluded from its range.
            let stand_in = self.terms.data(if ty == Type::Pred { integer_type(ty) } else { Integer::Signed(128) });
            registers[register] = Some(stand_in);
            carried.push((register, Carried { stand_in, first, next: first, ty }));
        }

        let reached = self.terms.both(reached, is_run);
        let mut exits = self.region(blocks, Some(header), reached, registers)?;
        let again = exits.pop()?;
        self.terms.spend(set.len() + self.found.len() - first_found)?;
        let followed = carried.iter().filter_map(|&(at, it)| Some(Carried { next: again.registers[at]?, ..it }));
        let mut the_loop =
            Loop { terms: &mut self.terms, iteration, solved: Replacements::new(), spelled_out: Vec::new() };
        let limits = the_loop.solve(followed.collect(), again.condition)?;

        let Loop { terms, mut solved, .. } = the_loop;
        for (_, Carried { stand_in, ty, .. }) in carried {
            solved.entry(stand_in).or_insert_with(|| terms.data(integer_type(ty)));
        }
        let is_within = |all, &limit| {
            let is_within = terms.at_most(iteration, limit);
            terms.both(all, is_within)
        };
        solved.insert(is_run, limits.iter().fold(ONE, is_within));
        for term in self.found[first_found..].iter_mut().flat_map(|found| found.terms_mut()) {
            *term = terms.substitute(*term, iteration, &mut solved);
        }

        let last = limits.into_iter().reduce(|one, other| terms.min(one, other));
        let mut at_last = Replacements::from([(iteration, last.unwrap_or(ZERO))]);
        let mut finished = |term: TermId| {
            let term = terms.substitute(term, iteration, &mut solved);
            terms.substitute(term, iteration, &mut at_last)
        };
        // A loop is taken to end, so all who enter leave by its only exit.
        let is_only = exits.len() == 1;
        for exit in &mut exits {
            exit.condition = if is_only { ONE } else { finished(exit.condition) };
            set.iter().for_each(|&at| exit.registers[at] = exit.registers[at].map(&mut finished));
        }
        Some(exits)
    }
}

impl Loop<'_> {
    /// Solves what is carried. The loop's last iteration is the least of the numbers that this gives.
    fn solve(&mut self, mut carried: Vec<Carried>, goes_on: TermId) -> Option<Vec<TermId>> {
        let is_float = |term| matches!(self.terms.facts(term).sort, Sort::Float(_));
        carried.retain(|it| !is_float(it.first) && !is_float(it.next));
        loop {
            let unsolved = carried.len();
            self.terms.visit(unsolved)?;
            carried.retain_mut(|it| {
                it.next = self.with_solved(it.next);
                self.formula(it).map(|formula| self.solved.insert(it.stand_in, formula)).is_none()
            });
            if carried.len() == unsolved {
                break;
            }
        }
        let goes_on = self.with_solved(goes_on);
        self.spell_out(carried)?;
        let (mut tests, mut limits) = (BTreeSet::from([goes_on]), Vec::new());
        while let Some(test) = tests.pop_last() {
            match *self.terms.get(test) {
                Term::Binary(Binary::Both, first, second) => tests.extend([second, first]),
                _ => limits.push(self.last_iteration(test)),
            }
        }
        limits.reverse();
        Some(limits)
    }

    fn with_solved(&mut self, term: TermId) -> TermId {
        self.terms.visit(self.solved.len() / 16);
        self.terms.substitute(term, self.iteration, &mut self.solved.clone())
    }

    fn with(&mut self, term: TermId, input: TermId, value: TermId) -> TermId {
        self.terms.substitute(term, self.iteration, &mut Replacements::from([(input, value)]))
    }

    fn is_fixed(&self, term: TermId) -> bool {
        self.terms.facts(term).newest < self.iteration
    }

    /// Its value in any iteration, if it takes a fixed step, follows the iteration before, or alternates.
    fn formula(&mut self, &Carried { stand_in, first, next, ty }: &Carried) -> Option<TermId> {
        let (iteration, bits) = (self.iteration, ty.size() * 8);
        let step = self.terms.subtract(next, stand_in);
        let step = self.terms.low_bits(step, bits);
        if self.is_fixed(step) {
            let steps = self.terms.binary(Binary::Product, iteration, step);
            return Some(self.terms.add(first, steps));
        }
        if self.is_made_of(next, |input| input == iteration) {
            let before = self.terms.sum(-1, &[(1, iteration)]);
            let later = self.with(next, iteration, before);
            let is_first = self.terms.less(iteration, ONE);
            let fits_first = self.with(later, iteration, ZERO) == first;
            return Some(if fits_first { later } else { self.terms.select(is_first, first, later) });
        }
        let second = self.is_made_of(next, |input| input == stand_in).then(|| self.with(next, stand_in, first))?;
        (self.with(next, stand_in, second) == first).then(|| {
            let parity = self.terms.wrap(iteration, Integer::Unsigned(1));
            let is_even = self.terms.less(parity, ONE);
            self.terms.select(is_even, first, second)
        })
    }

    /// Whether it is a small term of integers, of whose inputs only such as these change in the loop.
    fn is_made_of(&self, term: TermId, is_allowed: impl Fn(TermId) -> bool) -> bool {
        let mut waiting = vec![term];
        for _ in 0..MAX_STEP_TERMS {
            waiting.retain(|&term| !self.is_fixed(term));
            let Some(term) = waiting.pop() else { return true };
            match self.terms.get(term) {
                Term::Input(_) if !is_allowed(term) => return false,
                _ if matches!(self.terms.facts(term).sort, Sort::Float(_)) => return false,
                other => other.each_operand(|operand| waiting.push(operand)),
            }
        }
        false
    }

    /// Runs the first iterations one by one, for those of `unsolved` that follow from each other alone.
    fn spell_out(&mut self, mut closed: Vec<Carried>) -> Option<()> {
        let mut inputs: BTreeSet<TermId> = closed.iter().map(|it| it.stand_in).chain([self.iteration]).collect();
        while let Some(at) = closed.iter().position(|it| !self.is_made_of(it.next, |input| inputs.contains(&input))) {
            let Carried { stand_in, first, next, ty } = closed.remove(at);
            inputs.remove(&stand_in);
            self.terms.visit(at)?;
            // A pointer that moves by unknown steps keeps its target.
            let step = self.terms.subtract(next, stand_in);
            let keeps = self.terms.as_sum(next).1.contains(&(1, stand_in)) && !self.terms.facts(step).has_address;
            if keeps && self.terms.facts(first).has_address {
                let moved = self.terms.data(integer_type(ty));
                self.solved.insert(stand_in, self.terms.add(first, moved));
            }
        }
        if closed.is_empty() {
            return Some(());
        }
        let mut values: Vec<TermId> = closed.iter().map(|it| it.first).collect();
        for count in 0..SPELLED_OUT {
            let mut known: Replacements = closed.iter().map(|it| it.stand_in).zip(values).collect();
            known.insert(self.iteration, self.terms.constant(count));
            let next = |it: &Carried| {
                let next = self.terms.substitute(it.next, self.iteration, &mut known);
                self.terms.low_bits(next, it.ty.size() * 8)
            };
            values = closed.iter().map(next).collect();
            self.spelled_out.push(known);
        }
        for Carried { stand_in, ty, .. } in closed {
            let mut value = self.terms.unsolved(integer_type(ty), &[self.iteration]);
            for (count, known) in self.spelled_out.iter().enumerate().rev() {
                let count = self.terms.constant(count as i64);
                let is_reached = self.terms.at_most(self.iteration, count);
                value = self.terms.select(is_reached, known[&stand_in], value);
            }
            self.solved.insert(stand_in, value);
        }
        Some(())
    }

    /// The terms that it is made of and that do not change in the loop.
    fn fixed_parts(&self, term: TermId) -> Vec<TermId> {
        let (mut parts, mut waiting) = (Vec::new(), BTreeSet::from([term]));
        while let Some(term) = waiting.pop_last() {
            match self.is_fixed(term) {
                true => parts.push(term),
                false => self.terms.get(term).each_operand(|operand| _ = waiting.insert(operand)),
            }
        }
        parts
    }

    /// The first iteration in which `test` fails.
    fn last_iteration(&mut self, test: TermId) -> TermId {
        if self.is_fixed(test) {
            let never = self.terms.constant(Bounds::of(Integer::ITERATIONS).most as i64);
            return self.terms.select(test, never, ZERO);
        }
        if let Some((is_valid, last)) = self.counted(test) {
            let unknown = self.terms.unsolved(Integer::ITERATIONS, &self.fixed_parts(test));
            return self.terms.select(is_valid, last, unknown);
        }
        if !self.spelled_out.first().is_some_and(|known| self.is_made_of(test, |input| known.contains_key(&input))) {
            return self.terms.data(Integer::ITERATIONS);
        }
        let unknown = self.terms.unsolved(Integer::ITERATIONS, &[self.iteration]);
        self.spelled_out.iter_mut().enumerate().rev().fold(unknown, |later, (count, known)| {
            let (goes_on, count) =
                (self.terms.substitute(test, self.iteration, known), self.terms.constant(count as i64));
            self.terms.select(goes_on, later, count)
        })
    }

    /// For a test of something that takes a fixed step: the condition that the count is right, and the count.
    fn counted(&mut self, test: TermId) -> Option<(TermId, TermId)> {
        let (holds, inner) = match *self.terms.get(test) {
            Term::Unary(Unary::Not, inner) => (false, inner),
            _ => (true, test),
        };
        // The loop goes on until the gap is below zero, or until it is zero.
        let (gap, until_zero) = match (holds, self.terms.get(inner)) {
            (true, &Term::Unary(Unary::IsNegative, value)) => (self.terms.sum(-1, &[(-1, value)]), false),
            (false, &Term::Unary(Unary::IsNegative, value)) => (value, false),
            (false, &Term::Unary(Unary::IsZero, value)) => (value, true),
            _ => return None,
        };
        let mut wrapped = Vec::new();
        let slope = self.slope(gap, &mut wrapped)?;
        let (start, closing) = (self.with(gap, self.iteration, ZERO), self.terms.subtract(ZERO, slope));
        let (mut is_valid, last) = if until_zero {
            let steps = self.terms.binary(Binary::Quotient, start, closing);
            let covered = self.terms.binary(Binary::Product, steps, closing);
            let (is_exact, is_ahead) = (self.terms.equal(covered, start), self.terms.at_most(ZERO, steps));
            let (is_still, is_reached) = (self.terms.equal(slope, ZERO), self.terms.both(is_exact, is_ahead));
            (self.terms.select(is_still, ZERO, is_reached), steps)
        } else {
            let steps = self.terms.binary(Binary::Floor, start, closing);
            let steps = self.terms.add(steps, ONE);
            (self.terms.less(ZERO, closing), self.terms.max(steps, ZERO))
        };
        for (value, slope, ty) in wrapped {
            let (start, moved) =
                (self.with(value, self.iteration, ZERO), self.terms.binary(Binary::Product, last, slope));
            let end = self.terms.add(start, moved);
            let held = self.terms.wrap(end, ty);
            let stays = self.terms.equal(held, end);
            is_valid = self.terms.both(is_valid, stays);
        }
        Some((is_valid, last))
    }

    /// How much an iteration adds to it, provided that none of what is added to `wrapped` leaves its type.
    fn slope(&mut self, term: TermId, wrapped: &mut Vec<(TermId, TermId, Integer)>) -> Option<TermId> {
        self.terms.visit(1)?;
        match self.terms.get(term).clone() {
            _ if self.is_fixed(term) => Some(ZERO),
            _ if term == self.iteration => Some(ONE),
            _ if wrapped.len() > MAX_STEP_TERMS => None,
            Term::Sum(_, parts) => {
                let slopes = parts.into_iter().map(|(factor, part)| Some((factor, self.slope(part, wrapped)?)));
                let slopes: Vec<_> = slopes.collect::<Option<_>>()?;
                Some(self.terms.sum(0, &slopes))
            }
            Term::Binary(Binary::Product, first, second) => {
                let (fixed, moving) = if self.is_fixed(first) { (first, second) } else { (second, first) };
                let slope = self.is_fixed(fixed).then(|| self.slope(moving, wrapped))??;
                Some(self.terms.binary(Binary::Product, slope, fixed))
            }
            Term::Unary(Unary::Wrap(ty), value) => {
                let slope = self.slope(value, wrapped)?;
                let slope = self.terms.wrap(slope, Integer::Signed(ty.bits()));
                wrapped.push((term, slope, ty));
                Some(slope)
            }
            _ => None,
        }
    }
}
