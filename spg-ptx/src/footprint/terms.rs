//! Making terms, in a form in which equal values are mostly the same term.

use std::collections::HashMap;

use spg_abi::footprint::{Binary, Bounds, Input, Integer, Precision, Term, TermId, Unary};

/// The number 0, and the condition that never holds.
pub(super) const ZERO: TermId = TermId(0);
/// The number 1, and the condition that always holds.
pub(super) const ONE: TermId = TermId(1);

/// A deeper term is not followed, so that those who read terms may recurse.
const MAX_DEPTH: u32 = 250;
/// Nor is a longer sum, since each addition copies it.
const MAX_PARTS: usize = 64;
/// The most work that a kernel may take, in about the time of one simple instruction.
const MAX_STEPS: usize = 40_000;
const MAX_TERMS: usize = 100_000;
/// How often a term may be made or looked for. A loop can take far more of that than its instructions do.
const MAX_VISITS: usize = 400_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Integer,
    Condition,
    Float(Precision),
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub(super) sort: Sort,
    /// Whatever the launch.
    pub(super) bounds: Bounds,
    /// The latest data or iteration that it is made of. A term cannot change in a loop that began after that.
    pub(super) newest: TermId,
    pub(super) has_address: bool,
    depth: u32,
}

pub(super) struct Terms {
    list: Vec<Term>,
    facts: Vec<Facts>,
    ids: HashMap<Term, TermId>,
    steps: usize,
    visits: usize,
}

impl Terms {
    pub(super) fn new() -> Self {
        let mut terms = Self { list: Vec::new(), facts: Vec::new(), ids: HashMap::new(), steps: 0, visits: 0 };
        terms.constant(0);
        terms.constant(1);
        terms
    }

    /// Counts work. From the first `None` on, terms mean nothing and the analysis must give up.
    pub(super) fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        self.visit(0)
    }

    /// As [`spend`](Self::spend), for looking at this many terms.
    pub(super) fn visit(&mut self, terms: usize) -> Option<()> {
        self.visits += terms;
        (self.steps <= MAX_STEPS && self.list.len() <= MAX_TERMS && self.visits <= MAX_VISITS).then_some(())
    }

    pub(super) fn list(&self) -> &[Term] {
        &self.list
    }

    pub(super) fn get(&self, id: TermId) -> &Term {
        &self.list[id.index()]
    }

    pub(super) fn facts(&self, id: TermId) -> Facts {
        self.facts[id.index()]
    }

    pub(super) fn value(&self, id: TermId) -> Option<i64> {
        self.facts(id).bounds.only()?.try_into().ok()
    }

    /// Any integer as a constant and a list of parts.
    pub(super) fn as_sum(&self, id: TermId) -> (i64, Vec<(i64, TermId)>) {
        match self.get(id) {
            Term::Sum(constant, parts) => (*constant, parts.clone()),
            _ => (0, vec![(1, id)]),
        }
    }

    pub(super) fn constant(&mut self, value: i64) -> TermId {
        self.keep(Term::Sum(value, Vec::new()))
    }

    pub(super) fn input(&mut self, input: Input) -> TermId {
        self.keep(Term::Input(input))
    }

    /// A new value of which nothing is known.
    pub(super) fn data(&mut self, ty: Integer) -> TermId {
        self.input(Input::Data(self.list.len() as u32, ty))
    }

    /// A new value that follows in some way from these.
    pub(super) fn unsolved(&mut self, ty: Integer, causes: &[TermId]) -> TermId {
        let id = self.input(Input::Unsolved(self.list.len() as u32, ty));
        self.facts[id.index()].newest = causes.iter().fold(ZERO, |newest, &it| newest.max(self.facts(it).newest));
        id
    }

    /// Marks it if it is a thread's index in the grid: its block's times a size, plus its own in the block.
    pub(super) fn marked(&mut self, value: TermId) -> TermId {
        let is_block = |id| matches!(self.get(id), Term::Input(Input::Block(_)));
        let is_start = |id| match *self.get(id) {
            Term::Binary(Binary::Product, first, second) => is_block(first) || is_block(second),
            _ => is_block(id),
        };
        let is_index = |(_, start), (factor, own)| {
            is_start(start) && factor == 1 && matches!(self.get(own), Term::Input(Input::Thread(_)))
        };
        match self.get(value) {
            Term::Sum(0, parts) if matches!(parts[..], [one, other] if is_index(one, other) || is_index(other, one)) => {
                self.keep(Term::Unary(Unary::Index, value))
            }
            _ => value,
        }
    }

    pub(super) fn unknown_condition(&mut self) -> TermId {
        self.data(Integer::Unsigned(1))
    }

    pub(super) fn sum(&mut self, constant: i64, parts: &[(i64, TermId)]) -> TermId {
        match self.flattened(constant, parts) {
            Some((0, parts)) if matches!(parts[..], [(1, _)]) => parts[0].1,
            Some((constant, parts)) => self.keep(Term::Sum(constant, parts)),
            None => self.data(Integer::Signed(128)),
        }
    }

    /// With no sum among the parts, and each of them once, in order. `None` if it overflows or is too long.
    fn flattened(&self, mut constant: i64, parts: &[(i64, TermId)]) -> Option<(i64, Vec<(i64, TermId)>)> {
        let mut flat: Vec<(i64, TermId)> = Vec::new();
        for &(factor, part) in parts {
            let (inner_constant, inner_parts) = self.as_sum(part);
            constant = constant.checked_add(factor.checked_mul(inner_constant)?)?;
            for (inner, id) in inner_parts {
                let added = factor.checked_mul(inner)?;
                match flat.binary_search_by_key(&id, |&(_, id)| id) {
                    Ok(at) => flat[at].0 = flat[at].0.checked_add(added)?,
                    Err(at) => flat.insert(at, (added, id)),
                }
            }
        }
        flat.retain(|&(factor, _)| factor != 0);
        (flat.len() <= MAX_PARTS).then_some((constant, flat))
    }

    pub(super) fn add(&mut self, first: TermId, second: TermId) -> TermId {
        self.sum(0, &[(1, first), (1, second)])
    }

    pub(super) fn subtract(&mut self, first: TermId, second: TermId) -> TermId {
        self.sum(0, &[(1, first), (-1, second)])
    }

    pub(super) fn less(&mut self, first: TermId, second: TermId) -> TermId {
        let difference = self.subtract(first, second);
        self.unary(Unary::IsNegative, difference)
    }

    pub(super) fn at_most(&mut self, first: TermId, second: TermId) -> TermId {
        let is_more = self.less(second, first);
        self.not(is_more)
    }

    pub(super) fn equal(&mut self, first: TermId, second: TermId) -> TermId {
        let difference = self.subtract(first, second);
        self.unary(Unary::IsZero, difference)
    }

    pub(super) fn min(&mut self, first: TermId, second: TermId) -> TermId {
        let is_less = self.less(first, second);
        self.select(is_less, first, second)
    }

    pub(super) fn max(&mut self, first: TermId, second: TermId) -> TermId {
        let is_less = self.less(first, second);
        self.select(is_less, second, first)
    }

    pub(super) fn not(&mut self, condition: TermId) -> TermId {
        self.unary(Unary::Not, condition)
    }

    pub(super) fn both(&mut self, first: TermId, second: TermId) -> TermId {
        self.binary(Binary::Both, first, second)
    }

    pub(super) fn either(&mut self, first: TermId, second: TermId) -> TermId {
        let (first, second) = (self.not(first), self.not(second));
        let neither = self.both(first, second);
        self.not(neither)
    }

    /// The simplest term that has the same low `bits`.
    pub(super) fn low_bits(&mut self, value: TermId, bits: u32) -> TermId {
        let (constant, mut parts) = self.as_sum(value);
        let narrow = |number: i64| Integer::Signed(bits.min(64)).wrap(number.into()) as i64;
        let mut is_unwrapped = false;
        for (factor, part) in &mut parts {
            *factor = narrow(*factor);
            match *self.get(*part) {
                Term::Unary(Unary::Wrap(ty), inner) if ty.bits() >= bits => (*part, is_unwrapped) = (inner, true),
                _ => {}
            }
        }
        let simpler = self.sum(narrow(constant), &parts);
        if is_unwrapped { self.low_bits(simpler, bits) } else { simpler }
    }

    pub(super) fn wrap(&mut self, value: TermId, ty: Integer) -> TermId {
        let value = self.low_bits(value, ty.bits());
        let Facts { bounds, has_address, .. } = self.facts(value);
        // No pointer is taken round the end of memory, so its target cancels out of a comparison.
        if has_address
            && let Some((address, offset)) = self.split_address(value)
            && self.facts(address).bounds.is_within(Bounds::of(ty))
        {
            let offset = self.wrap(offset, Integer::Signed(ty.bits()));
            return self.add(address, offset);
        }
        match *self.get(value) {
            _ if bounds.is_within(Bounds::of(ty)) => value,
            Term::Input(Input::Parameter(offset, own)) if own.bits() == ty.bits() => {
                self.input(Input::Parameter(offset, ty))
            }
            _ => self.keep(Term::Unary(Unary::Wrap(ty), value)),
        }
    }

    /// The one address in a sum, and the rest.
    pub(super) fn split_address(&mut self, value: TermId) -> Option<(TermId, TermId)> {
        let (_, mut parts) = self.as_sum(value);
        parts.retain(|&(_, part)| matches!(self.get(part), Term::Input(Input::Address(..))));
        let [(1, address)] = parts[..] else { return None };
        Some((address, self.subtract(value, address)))
    }

    pub(super) fn unary(&mut self, operation: Unary, value: TermId) -> TermId {
        use {Binary::Or, Unary::*};
        let may_go_on = self.visit(1).is_some();
        match (operation, self.get(value)) {
            (Wrap(ty), _) => self.wrap(value, ty),
            (Not, &Term::Unary(Not, inner)) => inner,
            (IsZero, _) if self.is_condition(value) => self.not(value),
            // Compilers test two signs, or two zeros, at once.
            (IsNegative | IsZero, &Term::Binary(Or, first, second)) if may_go_on => {
                let (first, second) = (self.unary(operation, first), self.unary(operation, second));
                if operation == IsZero { self.both(first, second) } else { self.either(first, second) }
            }
            (IsNegative, Term::Sum(_, parts)) if parts.first().is_some_and(|&(factor, _)| factor < 0) => {
                let opposite = self.sum(-1, &[(-1, value)]);
                let opposite = self.unary(IsNegative, opposite);
                self.not(opposite)
            }
            _ => self.keep(Term::Unary(operation, value)),
        }
    }

    pub(super) fn binary(&mut self, operation: Binary, first: TermId, second: TermId) -> TermId {
        use Binary::{And, Both, Floor, Or, Product, Quotient, Xor};
        let is_opposite = |one, other| *self.get(one) == Term::Unary(Unary::Not, other);
        match (operation, self.value(first), self.value(second)) {
            (Product, Some(factor), _) => self.sum(0, &[(factor, second)]),
            (Product, _, Some(factor)) | (Quotient, _, Some(factor @ -1)) => self.sum(0, &[(factor, first)]),
            (Floor | Quotient, _, Some(1)) | (Both, _, Some(1)) | (Both, Some(0), _) => first,
            (Both, Some(1), _) | (Both, _, Some(0)) => second,
            (Both, ..) if first == second => first,
            (Both, ..) if is_opposite(first, second) || is_opposite(second, first) => ZERO,
            (Product | And | Or | Xor, ..) => self.keep(Term::Binary(operation, first.min(second), first.max(second))),
            _ => self.keep(Term::Binary(operation, first, second)),
        }
    }

    pub(super) fn select(&mut self, condition: TermId, first: TermId, second: TermId) -> TermId {
        match (self.facts(first).sort, self.facts(second).sort) {
            _ if first == second || condition == ONE => first,
            _ if condition == ZERO => second,
            (Sort::Float(precision), _) | (_, Sort::Float(precision)) => {
                let (first, second) = (self.float(first, precision), self.float(second, precision));
                self.keep(Term::Select(condition, first, second))
            }
            _ if self.is_condition(first) && self.is_condition(second) => {
                let opposite = self.not(condition);
                let (first, second) = (self.both(condition, first), self.both(opposite, second));
                self.either(first, second)
            }
            // What both share stays outside, where a loop's step or a pointer's target is looked for.
            _ => {
                let ((_, mut shared), (_, others)) = (self.as_sum(first), self.as_sum(second));
                shared.retain(|part| others.contains(part));
                let shared = self.sum(0, &shared);
                let (first, second) = (self.subtract(first, shared), self.subtract(second, shared));
                let choice = self.keep(Term::Select(condition, first, second));
                self.add(shared, choice)
            }
        }
    }

    pub(super) fn is_condition(&self, value: TermId) -> bool {
        value <= ONE || self.facts(value).sort == Sort::Condition
    }

    /// A register's value as an instruction on floats takes it.
    pub(super) fn float(&mut self, value: TermId, precision: Precision) -> TermId {
        match self.facts(value).sort {
            Sort::Float(own) if own == precision => value,
            _ => {
                let bits = self.integer(value);
                self.keep(Term::Unary(Unary::FloatOfBits(precision), bits))
            }
        }
    }

    /// A register's value as an instruction on integers takes it.
    pub(super) fn integer(&mut self, value: TermId) -> TermId {
        match self.facts(value).sort {
            Sort::Float(_) => self.data(Integer::Signed(64)),
            _ => value,
        }
    }

    /// `value` with the inputs in `replaced`, none of them older than `since`, replaced. The map grows as a cache.
    pub(super) fn substitute(&mut self, value: TermId, since: TermId, replaced: &mut Replacements) -> TermId {
        if self.facts(value).newest < since || self.visit(1).is_none() {
            return value;
        }
        if let Some(&known) = replaced.get(&value) {
            return known;
        }
        let new = match self.get(value).clone().map(|operand| self.substitute(operand, since, replaced)) {
            Term::Sum(constant, parts) => self.sum(constant, &parts),
            Term::Input(_) => value,
            Term::Unary(operation, value) => self.unary(operation, value),
            Term::Binary(operation, first, second) => self.binary(operation, first, second),
            Term::Select(condition, first, second) => self.select(condition, first, second),
        };
        replaced.insert(value, new);
        new
    }

    fn keep(&mut self, term: Term) -> TermId {
        if let Some(&id) = self.ids.get(&term) {
            return id;
        }
        let id = TermId(self.list.len() as u32);
        let facts = self.facts_of(&term, id);
        match facts.bounds.only().map(i64::try_from) {
            Some(Ok(value)) if facts.depth > 0 => return self.constant(value),
            _ if facts.depth <= MAX_DEPTH => {}
            _ if facts.sort == Sort::Condition => return self.unknown_condition(),
            _ => {
                let unknown = self.data(Integer::Signed(128));
                return if let Sort::Float(precision) = facts.sort { self.float(unknown, precision) } else { unknown };
            }
        }
        self.list.push(term.clone());
        self.facts.push(facts);
        self.ids.insert(term, id);
        id
    }

    fn facts_of(&self, term: &Term, id: TermId) -> Facts {
        let mut facts = Facts {
            sort: self.sort_of(term),
            bounds: term.bounds(|operand| self.facts(operand).bounds),
            newest: if matches!(term, Term::Input(Input::Data(..) | Input::Iteration(_))) { id } else { ZERO },
            has_address: matches!(term, Term::Input(Input::Address(..))),
            depth: 0,
        };
        term.each_operand(|operand| {
            let operand = self.facts(operand);
            facts.newest = facts.newest.max(operand.newest);
            facts.has_address |= operand.has_address && operand.sort == Sort::Integer;
            facts.depth = facts.depth.max(operand.depth + 1);
        });
        facts
    }

    fn sort_of(&self, term: &Term) -> Sort {
        use {Binary::*, Unary::*};
        match *term {
            Term::Input(Input::Data(_, Integer::Unsigned(1)) | Input::Unsolved(_, Integer::Unsigned(1)))
            | Term::Unary(IsNegative | IsZero | Not, _)
            | Term::Binary(Both | IsLess | IsAtMost, ..) => Sort::Condition,
            Term::Unary(FloatOfBits(precision) | ToFloat(precision), _) | Term::Binary(Float(_, precision), ..) => {
                Sort::Float(precision)
            }
            Term::Unary(Round(_) | Absolute | Roughly, value) | Term::Select(_, value, _)
                if self.facts(value).sort != Sort::Condition =>
            {
                self.facts(value).sort
            }
            _ => Sort::Integer,
        }
    }
}

/// What takes the place of each term.
pub(super) type Replacements = HashMap<TermId, TermId>;
