//! Comparisons and selections.

use spg_ptx::Type;

use super::decoder::{Decoder, unsupported};
use super::emit::SCALAR;
use crate::Result;
use crate::float::Float;
use crate::registers::{Reg, Value};

/// The outcomes of a comparison for which it is true.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Relation {
    pub(super) fn named(name: &str) -> Option<Self> {
        let (less, equal, greater) = match name.strip_suffix('u').unwrap_or(name) {
            "eq" => (false, true, false),
            "ne" => (true, false, true),
            "lt" | "lo" => (true, false, false),
            "le" | "ls" => (true, true, false),
            "gt" | "hi" => (false, false, true),
            "ge" | "hs" => (false, true, true),
            "num" => (true, true, true),
            "nan" => (false, false, false),
            _ => return None,
        };
        Some(Self { less, equal, greater, unordered: name.ends_with('u') || name == "nan" })
    }

    #[inline(always)]
    pub(super) fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        less & self.less | equal & self.equal | greater & self.greater | !(less | equal | greater) & self.unordered
    }
}

impl Decoder<'_> {
    fn test<T: Value + PartialOrd>(&mut self, dest: Reg, sources: [Reg; 3], relation: Relation) {
        self.map2(dest, sources, move |a: T, b: T| relation.holds(a, b));
    }

    /// Sets a predicate by comparing two values, or the halves of them that lie `shift` bits up.
    fn relate(&mut self, dest: Reg, [a, b]: [Reg; 2], ty: Type, relation: Relation, flush: bool, shift: u32) {
        if let Some(format) = Float::of(ty).filter(|&format| flush || format == Float::F16 || format == Float::BF16) {
            let value = move |bits: u64| format.widen(if flush { format.flush(bits >> shift) } else { bits >> shift });
            let test = move |[a, b, ..]: [u64; 4]| relation.holds(value(a), value(b)).bits();
            return self.scalar_into(dest, [a, b, Reg::ZERO, Reg::ZERO], SCALAR, Box::new(test));
        }
        let sources = [self.extended(a, ty), self.extended(b, ty), Reg::ZERO];
        match (ty, ty.size(), ty.is_signed()) {
            (Type::F32, ..) => self.test::<f32>(dest, sources, relation),
            (Type::F64, ..) => self.test::<f64>(dest, sources, relation),
            (_, 8, true) => self.test::<i64>(dest, sources, relation),
            (_, 8, false) => self.test::<u64>(dest, sources, relation),
            (_, _, true) => self.test::<i32>(dest, sources, relation),
            (_, _, false) => self.test::<u32>(dest, sources, relation),
        }
    }

    /// `setp` or `set`.
    pub(super) fn compare(&mut self, gives_predicates: bool) -> Result<()> {
        let relation = self.modifiers.take_with(Relation::named).ok_or_else(unsupported)?;
        let (combination, flush) = (self.modifiers.one_of(&["and", "or", "xor"]), self.modifiers.take("ftz"));
        let result = if gives_predicates { Type::Pred } else { self.modifiers.ty()? };
        let ty = self.modifiers.ty()?;
        let (sources, is_pair) = ([self.source(1, ty)?, self.source(2, ty)?], matches!(ty, Type::F16x2 | Type::Bf16x2));
        let other = if combination.is_some() { self.source(3, Type::Pred)? } else { Reg::ZERO };
        let dests = self.dest_pair()?;
        if gives_predicates && combination.is_none() && dests[1] == Reg::SINK {
            self.relate(dests[0], sources, ty, relation, flush, 0);
            return Ok(());
        }

        // The second outcome is that of the upper halves of pairs, and otherwise the opposite of the first.
        let outcomes = [self.scratch(Type::Pred), self.scratch(Type::Pred)];
        self.relate(outcomes[0].0, sources, ty, relation, flush, 0);
        if is_pair {
            self.relate(outcomes[1].0, sources, ty, relation, flush, 16);
        } else {
            self.map1(outcomes[1].0, outcomes[0].1, |a: bool| !a);
        }
        let (is_and, is_or) = (combination == Some("and"), combination == Some("or"));
        for (dest, outcome) in outcomes {
            let combine = move |a: bool, c: bool| {
                if is_and {
                    a & c
                } else if is_or {
                    a | c
                } else {
                    a ^ c
                }
            };
            self.map2(dest, [outcome, other, Reg::ZERO], combine);
        }
        if gives_predicates {
            dests.into_iter().zip(outcomes).for_each(|(dest, (_, outcome))| self.copy_register(dest, outcome));
            return Ok(());
        }
        let truth = Float::of(result).map_or(u32::MAX, |format| format.one() as u32);
        let (low, high) = if is_pair { (truth & 0xffff, truth << 16) } else { (truth, 0) };
        self.map2(dests[0], [outcomes[0].1, outcomes[1].1, Reg::ZERO], move |a: u32, b: u32| a & low | b & high);
        Ok(())
    }

    fn choose(&mut self, dest: Reg, sources: [Reg; 3], ty: Type) {
        if ty.size() == 8 {
            self.map(dest, sources, |a: u64, b: u64, first: bool| if first { a } else { b });
        } else {
            self.map(dest, sources, |a: u32, b: u32, first: bool| if first { a } else { b });
        }
    }

    pub(super) fn select(&mut self) -> Result<()> {
        let ty = self.modifiers.ty()?;
        let (dest, sources) = self.operands(&[ty, ty, Type::Pred])?;
        self.choose(dest, sources, ty);
        Ok(())
    }

    pub(super) fn select_by_sign(&mut self) -> Result<()> {
        let (ty, tested, flush) = (self.modifiers.ty()?, self.modifiers.ty()?, self.modifiers.take("ftz"));
        let (dest, [a, b, c]) = self.operands(&[ty, ty, tested])?;
        let (outcome, first) = self.scratch(Type::Pred);
        let at_least = Relation { less: false, equal: true, greater: true, unordered: false };
        self.relate(outcome, [c, Reg::ZERO], tested, at_least, flush, 0);
        self.choose(dest, [a, b, first], ty);
        Ok(())
    }

    pub(super) fn classify(&mut self) -> Result<()> {
        let ty = self.modifiers.ty()?;
        let format = Float::of(ty).ok_or_else(unsupported)?;
        let classes = ["finite", "infinite", "number", "notanumber", "normal", "subnormal"];
        let test: fn(f64, bool) -> bool = match self.modifiers.require(&classes)? {
            "finite" => |value, _| value.is_finite(),
            "infinite" => |value, _| value.is_infinite(),
            "number" => |value, _| !value.is_nan(),
            "notanumber" => |value, _| value.is_nan(),
            "normal" => |value, is_subnormal| value.is_finite() && !is_subnormal,
            _ => |_, is_subnormal| is_subnormal,
        };
        self.scalar(&[ty], SCALAR, move |[a, ..]| test(format.widen(a), format.flush(a) != a).bits())
    }
}
