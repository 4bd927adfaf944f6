//! What a surface store holds. A surface takes bits, so only the name of the inlined function tells.

use crate::{Function, Instruction, Module, Operand};

/// What the source says that a surface store holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Integers, or something that the PTX does not tell.
    Bits,
    /// A `float`, `float2` or `float4`.
    Floats,
    /// Floats that were read from a surface as they are, and so may be any bits.
    TexelsAsFloats,
}

/// What `instruction` of `function` stores, if it is a `surf2Dwrite` or its kin.
pub fn surface_contents(module: &Module, function: &Function, instruction: &Instruction) -> Contents {
    let name = module.inlined_function(function, instruction).filter(|name| name.contains("surf"));
    let argument = name.and_then(|name| name.rsplit_once("writeI"));
    let is_float = argument.is_some_and(|(_, ty)| ty.starts_with("fE") || ty.starts_with("6float"));
    let Some(stored) = instruction.operands.get(1).filter(|_| is_float && instruction.opcode() == "sust") else {
        return Contents::Bits;
    };
    let loads = || function.instructions.iter().filter(|it| it.opcode() == "suld");
    let is_loaded =
        |it: &Operand| loads().filter_map(|load| load.operands.first()).any(|to| to.elements().contains(it));
    if stored.elements().iter().all(is_loaded) { Contents::TexelsAsFloats } else { Contents::Floats }
}
