//! Low bits that are the same in every thread, whatever the rest: those of `x * 4 + 1`.

use crate::{Constant, Function, Instruction, Operand, Type};

/// How many instructions back a value is followed.
const DEPTH: usize = 6;

/// The instruction that sets each register, where just one does.
pub(super) struct Definitions<'a>(Vec<Option<&'a Instruction>>);

impl<'a> Definitions<'a> {
    pub(super) fn of(function: &'a Function) -> Self {
        let mut all = vec![Vec::new(); function.registers.len()];
        for instruction in &function.instructions {
            let results = instruction.operands.first().map_or(&[][..], Operand::elements);
            results.iter().filter_map(Operand::register).for_each(|register| all[register.index()].push(instruction));
        }
        Self(all.into_iter().map(|setters| setters.first().copied().filter(|_| setters.len() == 1)).collect())
    }

    /// The operand modulo `size`, a power of two, if that is always the same.
    pub(super) fn remainder(&self, operand: &Operand, size: u32) -> Option<i64> {
        self.follow(operand, i64::from(size) - 1, DEPTH)
    }

    fn follow(&self, operand: &Operand, mask: i64, depth: usize) -> Option<i64> {
        if let Operand::Constant(Constant::Int(value)) = operand {
            return Some(value & mask);
        }
        let instruction = self.0[operand.register()?.index()].filter(|_| depth > 0)?;
        let is_plain = !["hi", "sat"].iter().any(|it| instruction.has(it)) && !instruction.types().any(Type::is_float);
        instruction.operands.first()?.register().filter(|_| is_plain)?;
        let low = |operand| self.follow(operand, mask, depth - 1);
        let product = |first: Option<i64>, second: Option<i64>| match (first, second) {
            (Some(0), _) | (_, Some(0)) => Some(0),
            _ => Some(first? * second?),
        };
        let value = match (instruction.opcode(), &instruction.operands[1..]) {
            ("mov" | "cvt", [value]) => low(value)?,
            ("add", [first, second]) => low(first)? + low(second)?,
            ("sub", [first, second]) => low(first)? - low(second)?,
            ("or", [first, second]) => low(first)? | low(second)?,
            ("mul", [first, second]) => product(low(first), low(second))?,
            ("mad", [first, second, third]) => product(low(first), low(second))? + low(third)?,
            ("shl", [value, Operand::Constant(Constant::Int(bits @ 0..32))]) => {
                product(low(value), Some(1 << bits & mask))?
            }
            _ => return None,
        };
        Some(value & mask)
    }
}
