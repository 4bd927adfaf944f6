//! Finding surface accesses whose x counts elements, where the hardware wants bytes.

use super::picked::Picked;
use super::program::{Program, each_leaf};
use super::remainder::Definitions;
use crate::{Constant, Function, Instruction, Module, Operand, Type};

/// A surface access whose x is not a multiple of its size in every thread, which faults on a GPU.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MisalignedAccess<'a> {
    /// The kernel or device function that it is in.
    pub function: &'a Function,
    /// The `suld`, `sust` or `sured`.
    pub instruction: &'a Instruction,
    /// The bytes that it reads or writes.
    pub size: u32,
}

/// The accesses of `kernel` whose x has low bits that are seen to be wrong. An x that cannot be seen into passes.
pub fn misaligned_surface_accesses<'a>(module: &'a Module, kernel: &'a Function) -> Vec<MisalignedAccess<'a>> {
    let mut found = Vec::new();
    for function in Program::of(module, kernel).functions {
        let accesses: Vec<_> =
            (0..).zip(&function.instructions).filter_map(|(at, it)| Some((at, surface_access(it)?))).collect();
        if accesses.is_empty() {
            continue;
        }
        let values = Values::of(function);
        let (picked, definitions) = (values.picked(function), Definitions::of(function));
        found.extend(accesses.into_iter().filter_map(|(index, (instruction, x, size))| {
            let lowest_bit = match (definitions.remainder(x, size), values.get(x)?) {
                (Some(x), _) | (_, Value::Constant(x)) => x.trailing_zeros(),
                (_, Value::Varies(bit)) if !picked.decides(index, x) => bit,
                _ => return None,
            };
            (lowest_bit < size.trailing_zeros()).then_some(MisalignedAccess { function, instruction, size })
        }));
    }
    found
}

/// The instruction with its x and its size, if it addresses a surface in bytes.
fn surface_access(instruction: &Instruction) -> Option<(&Instruction, &Operand, u32)> {
    if !matches!(instruction.opcode(), "suld" | "sust" | "sured") || !instruction.has("b") {
        return None;
    }
    let image = instruction.operands.iter().find(|operand| matches!(operand, Operand::Image(_)))?;
    let is_layered = instruction.has("a1d") || instruction.has("a2d");
    let x = image.elements().last()?.elements().get(usize::from(is_layered))?;
    Some((instruction, x, instruction.lanes() * instruction.types().next()?.size()))
}

/// What an integer is across the threads of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Value {
    Constant(i64),
    /// The same in neighbouring threads.
    Uniform,
    /// This is the lowest bit in which neighbouring threads differ.
    Varies(u32),
    Unknown,
}

impl Value {
    /// One or the other. Clamping the thread's index leaves it varying.
    fn either(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            (Self::Varies(first), Self::Varies(second)) => Self::Varies(first.max(second)),
            (Self::Varies(bit), _) | (_, Self::Varies(bit)) => Self::Varies(bit),
            _ => Self::Uniform,
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(first), Self::Constant(second)) => Self::Constant(first.wrapping_add(second)),
            (Self::Varies(first), Self::Varies(second)) if first == second => Self::Unknown,
            (Self::Varies(first), Self::Varies(second)) => Self::Varies(first.min(second)),
            _ => self.either(other),
        }
    }

    fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(first), Self::Constant(second)) => Self::Constant(first.wrapping_mul(second)),
            (Self::Varies(bit), Self::Constant(factor)) | (Self::Constant(factor), Self::Varies(bit)) => {
                Self::Varies((bit + factor.trailing_zeros()).min(32))
            }
            _ => Self::opaque([self, other]),
        }
    }

    /// The result of an operation that is not looked into.
    fn opaque(inputs: impl IntoIterator<Item = Self>) -> Self {
        let is_uniform = inputs.into_iter().all(|input| matches!(input, Self::Constant(_) | Self::Uniform));
        if is_uniform { Self::Uniform } else { Self::Unknown }
    }
}

/// The value of each register, or `None` while nothing has been given to it.
struct Values(Vec<Option<Value>>);

impl Values {
    fn of(function: &Function) -> Self {
        let mut readers = vec![Vec::new(); function.registers.len()];
        for instruction in &function.instructions {
            for operand in instruction.operands.iter().skip(1) {
                each_leaf(operand, &mut |leaf| {
                    leaf.register().into_iter().for_each(|at| readers[at.index()].push(instruction))
                });
            }
        }
        let mut values = Self(vec![None; readers.len()]);
        let mut pending: Vec<&Instruction> = function.instructions.iter().rev().collect();
        while let Some(instruction) = pending.pop() {
            let (Some(results), Some(value)) = (instruction.operands.first(), values.result(function, instruction))
            else {
                continue;
            };
            for register in results.elements().iter().filter_map(Operand::register) {
                let known = &mut values.0[register.index()];
                let grown = Some(known.map_or(value, |known| known.either(value)));
                if std::mem::replace(known, grown) != grown {
                    pending.extend(&readers[register.index()]);
                }
            }
        }
        values
    }

    fn get(&self, operand: &Operand) -> Option<Value> {
        Some(match operand {
            Operand::Register(register) => self.0[register.index()]?,
            Operand::Constant(Constant::Int(value)) => Value::Constant(*value),
            Operand::Constant(_) => Value::Uniform,
            Operand::Special(name) if name.starts_with("%tid.") || &**name == "%laneid" => Value::Varies(0),
            Operand::Special(name) if name.contains("ctaid.") || name.starts_with("%ntid.") => Value::Uniform,
            _ => Value::Unknown,
        })
    }

    fn result(&self, function: &Function, instruction: &Instruction) -> Option<Value> {
        use Value::{Constant, Uniform, Unknown, Varies};
        let opcode = instruction.opcode();
        if opcode == "ld" {
            return Some(if function.is_entry && instruction.has("param") { Uniform } else { Unknown });
        }
        let inputs =
            instruction.operands.iter().skip(1).map(|operand| self.get(operand)).collect::<Option<Vec<_>>>()?;
        let is_scalar = instruction.operands.first()?.register().is_some();
        Some(match (opcode, inputs.as_slice()) {
            _ if !is_scalar || instruction.has("hi") || instruction.types().any(Type::is_float) => {
                Value::opaque(inputs)
            }
            ("mov" | "cvt", &[value]) => value,
            ("neg", &[value]) => value.times(Constant(-1)),
            ("add", &[first, second]) => first.plus(second),
            ("sub", &[first, second]) => first.plus(second.times(Constant(-1))),
            ("not", &[value]) => value.times(Constant(-1)).plus(Constant(-1)),
            ("mul" | "mul24", &[first, second]) => first.times(second),
            ("mad" | "mad24", &[first, second, third]) => first.times(second).plus(third),
            ("shl", &[value, Constant(bits @ 0..32)]) => value.times(Constant(1 << bits)),
            ("min" | "max", &[first, second]) | ("selp", &[first, second, _]) => first.either(second),
            // The column and the row of an index into an image.
            ("rem", &[Varies(0), Uniform]) => Varies(0),
            ("div", &[Varies(0), Uniform]) => Uniform,
            ("and", &[Varies(bit), Constant(mask)]) if mask >> bit & 1 == 1 => Varies(bit),
            _ => Value::opaque(inputs),
        })
    }

    /// What a test such as `x % 4 == 0` or `x == 0` may leave to only the threads whose x is right.
    fn picked(&self, function: &Function) -> Picked {
        let varies = |operand: &Operand| matches!(self.get(operand), Some(Value::Varies(_)));
        let mut is_remainder = vec![false; self.0.len()];
        for instruction in &function.instructions {
            if let ("and" | "rem", [Operand::Register(result), value, _]) =
                (instruction.opcode(), &instruction.operands[..])
            {
                is_remainder[result.index()] |= varies(value);
            }
        }
        let selects =
            |operand: &Operand| varies(operand) || operand.register().is_some_and(|at| is_remainder[at.index()]);
        Picked::by(function, |test| {
            test.opcode() == "setp" && (test.has("eq") || test.has("ne")) && test.operands.iter().skip(1).any(selects)
        })
    }
}
