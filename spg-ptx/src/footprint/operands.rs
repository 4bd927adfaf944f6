//! Reading an instruction's operands, and setting its results.

use spg_abi::footprint::{Binary, Input, Integer, Precision, TermId};

use super::terms::{ONE, Sort, ZERO};
use super::walk::Walk;
use crate::analysis::program::{Call, each_leaf};
use crate::{Instruction, Operand, RegisterId, Type};

impl Walk<'_> {
    /// Its bits, which may be those of a float, and may have others above them.
    pub(super) fn read(&mut self, operand: &Operand, ty: Type) -> TermId {
        let value = match operand {
            Operand::Register(register) => Some(self.register(*register)),
            Operand::Negated(register) if ty == Type::Pred => {
                let condition = self.register(*register);
                Some(self.terms.not(condition))
            }
            Operand::Constant(constant) if ty == Type::Pred => Some(if constant.bits(ty) == 0 { ZERO } else { ONE }),
            Operand::Constant(constant) => Some(self.terms.constant(constant.bits(ty) as i64)),
            Operand::Special(name) => self.special(name),
            Operand::Symbol(symbol, offset) => self.address_of(symbol).map(|it| self.terms.sum(*offset, &[(1, it)])),
            _ => None,
        };
        value.unwrap_or_else(|| self.unknown(ty))
    }

    /// An integer of which only the low bits matter.
    pub(super) fn bits(&mut self, operand: &Operand, bits: u32) -> TermId {
        let value = self.read(operand, Type::B64);
        let value = self.terms.integer(value);
        self.terms.low_bits(value, bits)
    }

    /// Its value as an integer of this type.
    pub(super) fn number(&mut self, operand: &Operand, ty: Integer) -> TermId {
        let value = self.bits(operand, ty.bits());
        self.terms.wrap(value, ty)
    }

    pub(super) fn float(&mut self, operand: &Operand, precision: Precision) -> TermId {
        let value = self.read(operand, if precision == Precision::Single { Type::F32 } else { Type::F64 });
        self.terms.float(value, precision)
    }

    pub(super) fn guard(&mut self, instruction: &Instruction) -> TermId {
        let Some(guard) = instruction.guard else { return ONE };
        let holds = self.register(guard.register);
        if guard.negated { self.terms.not(holds) } else { holds }
    }

    pub(super) fn register(&mut self, register: RegisterId) -> TermId {
        let ty = self.frame.function.registers[register.index()].ty;
        self.frame.registers[register.index()].unwrap_or_else(|| self.unknown(ty))
    }

    /// Any value of this type.
    pub(super) fn unknown(&mut self, ty: Type) -> TermId {
        self.terms.data(integer_type(ty))
    }

    /// Gives the instruction's destinations these values, where `guard` holds. Those that get none become unknown.
    pub(super) fn assign(&mut self, instruction: &Instruction, values: Vec<TermId>, guard: TermId) {
        let mut values = values.into_iter();
        for destination in destinations(instruction) {
            let (value, Some(register)) = (values.next(), destination.register()) else {
                // A part of a register.
                if let Operand::Part(register, _) = destination {
                    self.frame.registers[register.index()] = None;
                }
                continue;
            };
            let ty = self.frame.function.registers[register.index()].ty;
            let value = match value.map(|value| (value, self.terms.facts(value).sort)) {
                Some((value, Sort::Float(_))) if ty != Type::Pred => value,
                Some((value, _)) if ty != Type::Pred => {
                    let value = self.terms.low_bits(value, ty.size() * 8);
                    self.terms.marked(value)
                }
                Some((value, _)) if self.terms.is_condition(value) => value,
                _ => self.unknown(ty),
            };
            let held = &mut self.frame.registers[register.index()];
            *held = if guard == ONE { Some(value) } else { held.map(|old| self.terms.select(guard, value, old)) };
        }
    }

    fn special(&mut self, name: &str) -> Option<TermId> {
        let (name, axis) = name.split_once('.').unwrap_or((name, ""));
        let axis = ["x", "y", "z"].iter().position(|&it| it == axis);
        let input = match name {
            "%tid" => Input::Thread(axis?),
            "%ctaid" => Input::Block(axis?),
            "%ntid" => Input::BlockSide(axis?),
            "%nctaid" => Input::GridSide(axis?),
            "%dynamic_smem_size" => Input::SharedBytes,
            "%laneid" => {
                let within_block = (0..3).rev().fold(ZERO, |outer, axis| {
                    let (side, index) =
                        (self.terms.input(Input::BlockSide(axis)), self.terms.input(Input::Thread(axis)));
                    let before = self.terms.binary(Binary::Product, outer, side);
                    self.terms.add(before, index)
                });
                return Some(self.terms.wrap(within_block, Integer::Unsigned(5)));
            }
            _ => return None,
        };
        Some(self.terms.input(input))
    }
}

/// What it may set. Taking a barrier's number for one loses only knowledge.
pub(super) fn destinations(instruction: &Instruction) -> Vec<Operand> {
    let written = match (Call::of(instruction), instruction.operands.first()) {
        (Some(call), _) => call.results,
        (_, None | Some(Operand::Address(..) | Operand::Image(_))) => &[],
        (_, Some(first)) => std::slice::from_ref(first),
    };
    let mut leaves = Vec::new();
    written.iter().for_each(|operand| each_leaf(operand, &mut |leaf| leaves.push(leaf.clone())));
    leaves
}

/// How a value of this type fills a wider register.
pub(super) fn integer_type(ty: Type) -> Integer {
    match ty.size() * 8 {
        _ if ty == Type::Pred => Integer::Unsigned(1),
        bits if ty.is_signed() || bits > 64 => Integer::Signed(bits),
        bits => Integer::Unsigned(bits),
    }
}
