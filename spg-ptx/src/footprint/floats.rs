//! The instructions on floats that indices are commonly made with.

use spg_abi::footprint::{Binary, FloatOperator, Precision, Rounding, TermId, Unary};

use super::operands::integer_type;
use super::terms::ZERO;
use super::walk::Walk;
use crate::{Constant, Instruction, Operand, Type};

impl Walk<'_> {
    /// The value of its destination, if it is such an instruction and is followed.
    pub(super) fn float_result(&mut self, instruction: &Instruction) -> Option<Vec<TermId>> {
        use FloatOperator::{Add, Divide, Max, Min, Multiply};
        let is_followed = |modifier: &str| {
            let known = ["rn", "ftz", "sat", "approx", "full", "rmi", "rpi", "rzi", "rni"];
            known.contains(&modifier) || Type::from_name(modifier).is_some()
        };
        if !instruction.modifiers().all(is_followed) {
            return None;
        }
        let (ty, sources) = (instruction.types().next()?, instruction.operands.get(1..)?);
        if let ("cvt", [source], None) = (instruction.opcode(), sources, precision(ty)) {
            let (from, is_integer) = (precision(instruction.types().nth(1)?)?, !ty.is_float());
            let whole = self.whole(instruction, source, from).filter(|_| is_integer)?;
            return Some(vec![self.terms.unary(Unary::ToInteger(from, integer_type(ty)), whole)]);
        }

        let precision = precision(ty)?;
        let [zero, one, minus_one] = [0, 1, -1].map(|value| Operand::Constant(Constant::Int(value)));
        let apply = |walk: &mut Self, operator, first: TermId, second: &Operand| {
            let second = walk.float(second, precision);
            walk.terms.binary(Binary::Float(operator, precision), first, second)
        };
        let mut of = |operator, first: &Operand, second: &Operand| {
            let first = self.float(first, precision);
            apply(self, operator, first, second)
        };
        let mut value = match (instruction.opcode(), sources) {
            ("add", [first, second]) => of(Add, first, second),
            ("mul", [first, second]) => of(Multiply, first, second),
            ("div", [first, second]) => of(Divide, first, second),
            ("min", [first, second]) => of(Min, first, second),
            ("max", [first, second]) => of(Max, first, second),
            ("neg", [value]) => of(Multiply, value, &minus_one),
            ("rcp", [value]) => of(Divide, &one, value),
            ("sub", [first, second]) => {
                let negated = of(Multiply, second, &minus_one);
                apply(self, Add, negated, first)
            }
            ("fma" | "mad", [first, second, added]) => {
                let product = of(Multiply, first, second);
                apply(self, Add, product, added)
            }
            ("abs", [value]) => {
                let value = self.float(value, precision);
                self.terms.unary(Unary::Absolute, value)
            }
            ("cvt", [source]) => self.converted(instruction, source, precision)?,
            _ => return None,
        };
        if instruction.has("approx") || instruction.has("full") {
            value = Some(self.terms.unary(Unary::Roughly, value)).filter(|_| precision == Precision::Single)?;
        }
        if instruction.has("sat") {
            value = apply(self, Max, value, &zero);
            value = apply(self, Min, value, &one);
        }
        Some(vec![value])
    }

    /// A `cvt` to a float.
    fn converted(&mut self, instruction: &Instruction, source: &Operand, to: Precision) -> Option<TermId> {
        let ty = instruction.types().nth(1)?;
        if !ty.is_float() {
            let integer = self.number(source, integer_type(ty));
            return Some(self.terms.unary(Unary::ToFloat(to), integer));
        }
        let from = precision(ty)?;
        let value = self.whole(instruction, source, from).unwrap_or_else(|| self.float(source, from));
        let zero = self.terms.float(ZERO, to);
        Some(if from == to { value } else { self.terms.binary(Binary::Float(FloatOperator::Add, to), value, zero) })
    }

    /// The source of a `cvt` without its fraction, if that is asked for.
    fn whole(&mut self, instruction: &Instruction, source: &Operand, precision: Precision) -> Option<TermId> {
        let rounding = instruction.modifiers().find_map(|modifier| match modifier {
            "rmi" => Some(Rounding::Down),
            "rpi" => Some(Rounding::Up),
            "rzi" => Some(Rounding::TowardZero),
            "rni" => Some(Rounding::NearestEven),
            _ => None,
        })?;
        let value = self.float(source, precision);
        Some(self.terms.unary(Unary::Round(rounding), value))
    }

    pub(super) fn compare_floats(&mut self, test: &str, first: &Operand, second: &Operand, ty: Type) -> Option<TermId> {
        let precision = precision(ty)?;
        let (first, second) = (self.float(first, precision), self.float(second, precision));
        // A test that holds for a NaN is the opposite of one that does not.
        let (operation, first, second) = match test {
            "lt" | "geu" => (Binary::IsLess, first, second),
            "le" | "gtu" => (Binary::IsAtMost, first, second),
            "gt" | "leu" => (Binary::IsLess, second, first),
            "ge" | "ltu" => (Binary::IsAtMost, second, first),
            "eq" | "neu" => {
                let at_most = self.terms.binary(Binary::IsAtMost, first, second);
                (Binary::Both, at_most, self.terms.binary(Binary::IsAtMost, second, first))
            }
            _ => return None,
        };
        let ordered = self.terms.binary(operation, first, second);
        Some(if test.ends_with('u') { self.terms.not(ordered) } else { ordered })
    }
}

fn precision(ty: Type) -> Option<Precision> {
    match ty {
        Type::F32 => Some(Precision::Single),
        Type::F64 => Some(Precision::Double),
        _ => None,
    }
}
