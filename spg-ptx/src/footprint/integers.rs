//! Instructions on integers and predicates, and those that only move bits.

use spg_abi::footprint::{Binary, Integer, TermId, Unary};

use super::operands::integer_type;
use super::terms::ZERO;
use super::walk::Walk;
use crate::{Instruction, Operand, Type};

impl Walk<'_> {
    /// The values of its destinations, if it is such an instruction and is followed.
    pub(super) fn integer_result(&mut self, instruction: &Instruction) -> Option<Vec<TermId>> {
        use Type::*;
        let (ty, (result, sources)) = (instruction.types().last()?, instruction.operands.split_first()?);
        let is_plain = |ty| matches!(ty, B8 | B16 | B32 | B64 | U8 | U16 | U32 | U64 | S8 | S16 | S32 | S64);
        let value = match (instruction.opcode(), sources) {
            ("mov", [source]) if !instruction.has("v2") && !instruction.has("v4") => {
                return self.moved(result, source, ty);
            }
            ("selp", [first, second, condition]) => {
                let (first, second) = (self.read(first, ty), self.read(second, ty));
                let condition = self.read(condition, Pred);
                self.terms.select(condition, first, second)
            }
            ("setp", [first, second, other @ ..]) => {
                let test = instruction.modifiers().next()?;
                let holds = match is_plain(ty) {
                    true => self.compare(test, first, second, ty)?,
                    false => self.compare_floats(test, first, second, ty)?,
                };
                let other = other.first().map(|other| self.read(other, Pred));
                let results = [holds, self.terms.not(holds)].map(|own| match other {
                    Some(other) => self.logic(instruction.modifiers().nth(1)?, &[own, other]),
                    None => Some(own),
                });
                return results.into_iter().collect();
            }
            (opcode, _) if ty == Pred => {
                let conditions: Vec<TermId> = sources.iter().map(|source| self.read(source, Pred)).collect();
                self.logic(opcode, &conditions)?
            }
            _ if instruction.types().all(is_plain) && !instruction.has("sat") && !instruction.has("relu") => {
                self.arithmetic(instruction, sources, integer_type(ty))?
            }
            _ => return None,
        };
        Some(vec![value])
    }

    /// `mov`, which also packs and unpacks.
    fn moved(&mut self, result: &Operand, source: &Operand, ty: Type) -> Option<Vec<TermId>> {
        let part_bits =
            |parts: &[Operand]| Some(ty.size() * 8 / parts.len().max(1) as u32).filter(|bits| (8..=32).contains(bits));
        let is_bits = matches!(ty, Type::B16 | Type::B32 | Type::B64);
        match (result, source) {
            (Operand::Vector(parts), _) if is_bits => {
                let (bits, whole) = (part_bits(parts)?, self.number(source, integer_type(ty)));
                Some((0..parts.len() as u32).map(|index| self.shifted_down(whole, index * bits)).collect())
            }
            (_, Operand::Vector(parts)) if is_bits => {
                let bits = part_bits(parts)?;
                let part = |(index, part)| (1_i64 << (index * bits), self.number(part, Integer::Unsigned(bits)));
                let parts: Vec<_> = (0..).zip(parts).map(part).collect();
                Some(vec![self.terms.sum(0, &parts)])
            }
            _ => Some(vec![self.read(source, ty)]),
        }
    }

    fn logic(&mut self, operation: &str, conditions: &[TermId]) -> Option<TermId> {
        Some(match (operation, conditions) {
            ("not", &[only]) => self.terms.not(only),
            ("and", &[first, second]) => self.terms.both(first, second),
            ("or", &[first, second]) => self.terms.either(first, second),
            ("xor", &[first, second]) => {
                let opposite = self.terms.not(second);
                self.terms.select(first, opposite, second)
            }
            _ => return None,
        })
    }

    fn compare(&mut self, test: &str, first: &Operand, second: &Operand, ty: Type) -> Option<TermId> {
        let ty = match test {
            "eq" | "ne" => Integer::Signed(ty.size() * 8),
            "lo" | "ls" | "hi" | "hs" => Integer::Unsigned(ty.size() * 8),
            _ => integer_type(ty),
        };
        let (first, second) = (self.number(first, ty), self.number(second, ty));
        Some(match test {
            "eq" => self.terms.equal(first, second),
            "ne" => {
                let is_equal = self.terms.equal(first, second);
                self.terms.not(is_equal)
            }
            "lt" | "lo" => self.terms.less(first, second),
            "le" | "ls" => self.terms.at_most(first, second),
            "gt" | "hi" => self.terms.less(second, first),
            "ge" | "hs" => self.terms.at_most(second, first),
            _ => return None,
        })
    }

    fn arithmetic(&mut self, instruction: &Instruction, sources: &[Operand], ty: Integer) -> Option<TermId> {
        let (opcode, bits) = (instruction.opcode(), ty.bits());
        let mut all_as = |ty| sources.iter().map(|source| self.number(source, ty)).collect::<Vec<_>>();
        Some(match (opcode, sources) {
            ("cvta", [address]) => self.bits(address, bits),
            ("cvt", [value]) => {
                let value = self.number(value, ty);
                self.terms.wrap(value, integer_type(instruction.types().next()?))
            }
            ("add" | "sub", [first, second]) => {
                let (first, second) = (self.bits(first, bits), self.bits(second, bits));
                self.terms.sum(0, &[(1, first), (if opcode == "add" { 1 } else { -1 }, second)])
            }
            ("neg" | "not", [value]) => {
                let value = self.bits(value, bits);
                self.terms.sum(if opcode == "not" { -1 } else { 0 }, &[(-1, value)])
            }
            ("mul" | "mul24", [first, second]) => self.product(instruction, first, second, ty)?,
            ("mad" | "mad24", [first, second, added]) => {
                let product = self.product(instruction, first, second, ty)?;
                let added = self.bits(added, if instruction.has("wide") { 2 * bits } else { bits });
                self.terms.add(product, added)
            }
            ("div" | "rem" | "min" | "max", [_, _]) => {
                let [first, second] = all_as(ty)[..] else { return None };
                match opcode {
                    "div" => self.terms.binary(Binary::Quotient, first, second),
                    "rem" => self.terms.binary(Binary::Remainder, first, second),
                    "min" => self.terms.min(first, second),
                    _ => self.terms.max(first, second),
                }
            }
            ("and" | "or" | "xor", [_, _]) => {
                let [first, second] = all_as(Integer::Signed(bits))[..] else { return None };
                let operations = [("and", Binary::And), ("or", Binary::Or), ("xor", Binary::Xor)];
                self.terms.binary(operations.into_iter().find(|&(name, _)| name == opcode)?.1, first, second)
            }
            ("abs", [value]) => {
                let value = self.number(value, ty);
                let negated = self.terms.subtract(ZERO, value);
                self.terms.max(value, negated)
            }
            ("shl" | "shr", [value, distance]) => {
                let (distance, most) = (self.number(distance, Integer::Unsigned(32)), self.terms.constant(bits.into()));
                let distance = self.terms.min(distance, most);
                let factor = self.terms.unary(Unary::PowerOfTwo, distance);
                let value = if opcode == "shl" { self.bits(value, bits) } else { self.number(value, ty) };
                self.terms.binary(if opcode == "shl" { Binary::Product } else { Binary::Floor }, value, factor)
            }
            ("bfe", [value, start, length]) => {
                let ((start, length), value) = (self.field(start, length, bits)?, self.number(value, ty));
                let field = self.shifted_down(value, start);
                self.terms.wrap(field, ty.with_bits(length))
            }
            ("bfi", [field, value, start, length]) => {
                let ((start, length), value) = (self.field(start, length, bits)?, self.number(value, ty));
                let (new, old) = (self.number(field, Integer::Unsigned(length)), self.shifted_down(value, start));
                let old = self.terms.wrap(old, Integer::Unsigned(length));
                self.terms.sum(0, &[(1, value), (1 << start, new), (-1 << start, old)])
            }
            ("popc" | "clz", [_]) => {
                let (count, most) = (self.terms.data(Integer::Unsigned(7)), self.terms.constant(bits.into()));
                self.terms.min(count, most)
            }
            _ => return None,
        })
    }

    fn product(&mut self, instruction: &Instruction, first: &Operand, second: &Operand, ty: Integer) -> Option<TermId> {
        let [first, second] = match (instruction.opcode().ends_with("24"), instruction.has("lo")) {
            (true, true) => [first, second].map(|factor| self.number(factor, ty.with_bits(24))),
            (true, false) => return None,
            (false, true) => [first, second].map(|factor| self.bits(factor, ty.bits())),
            (false, false) => [first, second].map(|factor| self.number(factor, ty)),
        };
        let product = self.terms.binary(Binary::Product, first, second);
        Some(if instruction.has("hi") { self.shifted_down(product, ty.bits()) } else { product })
    }

    fn shifted_down(&mut self, value: TermId, bits: u32) -> TermId {
        let bits = self.terms.constant(bits.into());
        let divisor = self.terms.unary(Unary::PowerOfTwo, bits);
        self.terms.binary(Binary::Floor, value, divisor)
    }

    /// The start and length of a bit field, if they are constants and it lies within the value.
    fn field(&mut self, start: &Operand, length: &Operand, bits: u32) -> Option<(u32, u32)> {
        let [start, length] = [start, length].map(|it| self.number(it, Integer::Unsigned(8)));
        let (start, length) = (self.terms.value(start)? as u32, self.terms.value(length)? as u32);
        (length > 0 && start + length <= bits && start < 63).then_some((start, length))
    }
}
