//! What the checks that follow values need to know of each instruction.

use std::collections::HashSet;

use spg_ptx::{Function, Instruction, Operand, Symbol, Type};

use super::decoder::Decoder;
use crate::float::Float;
use crate::program::{Flow, Nans, Rule};
use crate::registers::Reg;

/// A constant that is peculiar to each of `powf`, `fmodf`, `fmod` and `asin`.
const SIGNATURES: [(Type, u64); 4] =
    [(Type::F32, 0x3a2c_32e4), (Type::U32, 0x0b80_0000), (Type::B64, 1 << 52), (Type::F64, 0x3fb0_066b_dc18_95e9)];

/// The maths library's own NaNs. C's `NAN` has other bits.
const LIBRARY_NANS: [(Type, u64); 2] = [(Type::F32, 0x7fff_ffff), (Type::F64, 0xfff8 << 48)];

fn has_literal(instruction: &Instruction, (ty, bits): (Type, u64)) -> bool {
    let is_it = |operand: &Operand| matches!(operand, Operand::Constant(constant) if constant.bits(ty) == bits);
    instruction.types().any(|own| own == ty) && instruction.operands.iter().any(is_it)
}

fn line(function: &Function, instruction: &Instruction) -> Option<(u32, u32)> {
    function.locations.get(instruction.location?.index()).map(|location| (location.file, location.line))
}

/// The lines that call `pow` or one of the [`SIGNATURES`], by file and number. Those compute no NaN, but pick a literal one.
pub(super) fn library_lines(function: &Function) -> HashSet<(u32, u32)> {
    let names_it =
        |it: &Operand| matches!(it, Operand::Symbol(Symbol::Module(name), _) if &**name == "__internal_accurate_pow");
    let calls_one = |it: &&Instruction| {
        SIGNATURES.into_iter().any(|signature| has_literal(it, signature)) || it.operands.iter().any(names_it)
    };
    function.instructions.iter().filter(calls_one).filter_map(|it| line(function, it)).collect()
}

impl Decoder<'_> {
    /// The flow of an operation that is part of the current instruction.
    pub(super) fn flow(&self, dest: Reg, sources: [Reg; 4]) -> Flow {
        let instruction = self.current();
        let (opcode, float) = (instruction.opcode(), instruction.types().next().filter(|ty| ty.is_float()));
        // The operations that prepare an operand or finish a result have one source.
        let [_, has_two, has_three, _] = sources.map(|source| source != Reg::ZERO);
        let rule = match opcode {
            "selp" | "slct" if has_three => Rule::Select,
            "and" | "mul" | "mad" | "fma" if has_two => Rule::Product,
            "add" | "sub" if has_three => Rule::Product,
            "or" if instruction.has("pred") => Rule::Either,
            _ => Rule::All,
        };
        let is_library_nan = || {
            LIBRARY_NANS.into_iter().any(|nan| has_literal(instruction, nan))
                && line(self.function, instruction).is_some_and(|line| self.library_lines.contains(&line))
        };
        let nans = match (opcode, float.filter(|&ty| Float::of(ty).is_some())) {
            ("mov" | "selp", Some(ty)) if is_library_nan() => Nans::Literal(ty),
            ("mov" | "selp" | "slct" | "copysign", _) => Nans::Moved,
            ("set" | "setp" | "testp", _) => Nans::Dropped,
            ("cvt", Some(ty)) => Nans::Converted(ty),
            ("cvt", None) if instruction.types().any(|ty| ty.is_float()) => Nans::Dropped,
            (_, Some(ty)) => Nans::Made(ty),
            (_, None) => Nans::Moved,
        };
        Flow { dest, sources, rule, nans }
    }
}
