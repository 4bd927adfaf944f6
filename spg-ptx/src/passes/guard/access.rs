//! What an instruction touches.

use spg_abi::Rank;
use spg_abi::footprint::Effect;

use crate::{Base, Constant, Instruction, Operand, Space};

/// One address of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub(super) effect: Effect,
    /// In bytes, a power of two. The address must be a multiple of it.
    pub(super) size: u32,
    pub(super) place: Place<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Memory {
        /// `None` for a generic address.
        space: Option<Space>,
        base: &'a Base,
        offset: i64,
        /// For the source of `cp.async`: how many bytes are read, or a predicate that says none is.
        part: Option<&'a Operand>,
    },
    Surface {
        handle: &'a Operand,
        rank: Rank,
        /// x in bytes, then the other axes, then the layer.
        at: [Option<&'a Operand>; 3],
        /// Whether coordinates outside are a fault, and not clamped or ignored.
        traps: bool,
    },
}

/// The accesses of an instruction, a read last. `None` if it touches memory in a way that cannot be checked.
pub(super) fn accesses(instruction: &Instruction) -> Option<Vec<Access<'_>>> {
    let effect = match instruction.opcode() {
        "ld" | "ldu" | "suld" => Effect::Read,
        "st" | "sust" => Effect::Write,
        "atom" | "red" | "sured" => Effect::Atomic,
        "cp" if instruction.has("ca") || instruction.has("cg") => return copy(instruction),
        // These never fault.
        "tex" | "tld4" | "txq" | "suq" | "prefetch" | "prefetchu" | "createpolicy" => return Some(Vec::new()),
        _ => return (!instruction.operands.iter().any(is_place)).then(Vec::new),
    };
    if instruction.modifiers().any(|it| matches!(it, "async" | "bulk" | "shared::cluster" | "p")) {
        return None;
    }
    let size = instruction.types().last()?.size() * instruction.lanes();
    let place = match instruction.operands.iter().find(|operand| is_place(operand))? {
        Operand::Image(parts) => surface(instruction, parts)?,
        address => memory(address, instruction.modifiers().find_map(Space::from_name), None)?,
    };
    Some(vec![Access { effect, size, place }])
}

fn is_place(operand: &Operand) -> bool {
    matches!(operand, Operand::Address(..) | Operand::Image(_))
}

fn memory<'a>(address: &'a Operand, space: Option<Space>, part: Option<&'a Operand>) -> Option<Place<'a>> {
    let Operand::Address(base, offset) = address else { return None };
    Some(Place::Memory { space, base, offset: *offset, part })
}

fn copy(instruction: &Instruction) -> Option<Vec<Access<'_>>> {
    let [to, from, Operand::Constant(Constant::Int(size @ (4 | 8 | 16))), rest @ ..] = &instruction.operands[..] else {
        return None;
    };
    let part = rest.first().filter(|_| rest.len() > usize::from(instruction.has("L2::cache_hint")));
    let size = *size as u32;
    Some(vec![
        Access { effect: Effect::Write, size, place: memory(to, Some(Space::Shared), None)? },
        Access { effect: Effect::Read, size, place: memory(from, Some(Space::Global), part)? },
    ])
}

fn surface<'a>(instruction: &Instruction, parts: &'a [Operand]) -> Option<Place<'a>> {
    let [handle @ Operand::Register(_), coordinates] = parts else { return None };
    // PTX puts the layer first.
    let (rank, order): (_, &[usize]) = instruction.modifiers().find_map(|geometry| match geometry {
        "1d" => Some((Rank::Tex1D, &[0][..])),
        "2d" => Some((Rank::Tex2D, &[0, 1])),
        "3d" => Some((Rank::Tex3D, &[0, 1, 2])),
        "a1d" => Some((Rank::Layered1D, &[1, 0])),
        "a2d" => Some((Rank::Layered2D, &[1, 2, 0])),
        _ => None,
    })?;
    let coordinates = coordinates.elements().get(..order.len())?;
    let at = [0, 1, 2].map(|axis| order.get(axis).map(|&index| &coordinates[index]));
    Some(Place::Surface { handle, rank, at, traps: instruction.has("trap") })
}
