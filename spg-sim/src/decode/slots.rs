//! Gives PTX registers their slots.
//!
//! PTX has a fresh register for every value. Most live within one basic block, and those share a few slots, which
//! keeps a warp's registers in the host's first-level cache.

use std::collections::HashMap;
use std::ops::Range;

use spg_ptx::{Base, Function, Instruction, Operand, RegisterId, Type};

use crate::program::Input;
use crate::registers::{FIXED_SLOTS, Reg, SINK, Slot, ZERO};

/// The slots of a whole program.
pub(super) struct Slots {
    pub(super) count: Slot,
    pub(super) inputs: HashMap<Input, Slot>,
    /// Temporary slots that hold nothing at present.
    free: Vec<Slot>,
    /// Temporary slots in use until the end of the current instruction.
    scratch: Vec<Slot>,
}

impl Slots {
    pub(super) fn new() -> Self {
        Self { count: FIXED_SLOTS, inputs: HashMap::new(), free: Vec::new(), scratch: Vec::new() }
    }

    pub(super) fn fresh(&mut self) -> Slot {
        self.count += 1;
        self.count - 1
    }

    fn temporary(&mut self) -> Slot {
        self.free.pop().unwrap_or_else(|| self.fresh())
    }

    pub(super) fn scratch(&mut self) -> Slot {
        let slot = self.temporary();
        self.scratch.push(slot);
        slot
    }

    pub(super) fn input(&mut self, input: Input) -> Slot {
        if input == Input::Constant(0) {
            return ZERO;
        }
        self.inputs.get(&input).copied().unwrap_or_else(|| {
            let slot = self.fresh();
            self.inputs.insert(input, slot);
            slot
        })
    }
}

/// How a function uses a register.
#[derive(Clone, Default)]
pub(super) struct Usage {
    pub(super) mentions: usize,
    /// Mentions as a first operand, which is where every result goes.
    pub(super) writes: usize,
    /// Mentions that a product may be fused through.
    pub(super) sums: usize,
    /// The first and last instructions that mention it.
    span: (usize, usize),
    /// Whether a value can come into a basic block through it.
    pub(super) is_carried: bool,
    is_wide: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Temporary,
    Permanent,
    /// It only ever holds a value that never changes, and is read from there.
    Alias,
}

/// The registers of one function.
pub(super) struct RegisterMap {
    pub(super) usage: Vec<Usage>,
    homes: Vec<Option<(Reg, Home)>>,
    pub(super) permanent: Vec<Slot>,
}

pub(super) fn visit_registers(operand: &Operand, visit: &mut dyn FnMut(RegisterId)) {
    match operand {
        Operand::Register(id) | Operand::Negated(id) | Operand::Part(id, _) => visit(*id),
        Operand::Address(Base::Register(id), _) => visit(*id),
        Operand::Vector(_) | Operand::List(_) | Operand::Image(_) | Operand::Pair(_) => {
            operand.elements().iter().for_each(|element| visit_registers(element, visit));
        }
        _ => {}
    }
}

/// Visits each register of an instruction, saying whether the instruction may write it.
fn visit_mentions(instruction: &Instruction, visit: &mut dyn FnMut(RegisterId, bool)) {
    instruction.guard.iter().for_each(|guard| visit(guard.register, false));
    for (position, operand) in instruction.operands.iter().enumerate().rev() {
        let is_result = position == 0 && !matches!(operand, Operand::Address(..) | Operand::Image(_));
        visit_registers(operand, &mut |id| visit(id, is_result));
    }
}

impl RegisterMap {
    pub(super) fn new(function: &Function, blocks: &[Range<usize>]) -> Self {
        let unused = |register: &spg_ptx::Register| Usage { is_wide: register.ty.size() >= 8, ..Usage::default() };
        let mut usage: Vec<_> = function.registers.iter().map(unused).collect();
        for block in blocks {
            for index in block.clone() {
                let instruction = &function.instructions[index];
                let is_sum = may_fuse(instruction, &["add", "sub", "neg", "mov"]);
                visit_mentions(instruction, &mut |id, is_result| {
                    let usage = &mut usage[id.index()];
                    if usage.mentions == 0 {
                        (usage.span.0, usage.is_carried) = (index, !is_result || instruction.guard.is_some());
                    }
                    usage.is_carried |= usage.span.0 < block.start;
                    usage.span.1 = index;
                    usage.mentions += 1;
                    usage.writes += usize::from(is_result);
                    usage.sums += usize::from(is_sum && !is_result);
                });
            }
        }
        Self { homes: vec![None; usage.len()], usage, permanent: Vec::new() }
    }

    fn home(&mut self, id: RegisterId, is_write: bool, slots: &mut Slots) -> Reg {
        let usage = &self.usage[id.index()];
        let allocate = || {
            let home = if is_write && !usage.is_carried { Home::Temporary } else { Home::Permanent };
            let mut slot = || {
                if home == Home::Temporary {
                    return slots.temporary();
                }
                *self.permanent.push_mut(slots.fresh())
            };
            (Reg { low: slot(), high: if usage.is_wide { slot() } else { ZERO } }, home)
        };
        self.homes[id.index()].get_or_insert_with(allocate).0
    }

    pub(super) fn read(&mut self, id: RegisterId, slots: &mut Slots) -> Reg {
        self.home(id, false, slots)
    }

    pub(super) fn write(&mut self, id: RegisterId, slots: &mut Slots) -> Reg {
        let reg = self.home(id, true, slots);
        if reg.high == ZERO { Reg { high: SINK, ..reg } } else { reg }
    }

    pub(super) fn is_alias(&self, id: RegisterId) -> bool {
        matches!(self.homes[id.index()], Some((_, Home::Alias)))
    }

    /// Makes `id` another name for a value that never changes, if this is the only write to it.
    pub(super) fn alias(&mut self, id: RegisterId, value: Reg) -> bool {
        let usage = &self.usage[id.index()];
        let is_possible = usage.writes == 1 && self.homes[id.index()].is_none();
        if is_possible {
            self.homes[id.index()] = Some((if usage.is_wide { value } else { Reg::source(value.low) }, Home::Alias));
        }
        is_possible
    }

    /// Frees the slots whose last use is the instruction at `index`.
    pub(super) fn release(&mut self, instruction: &Instruction, index: usize, slots: &mut Slots) {
        slots.free.append(&mut slots.scratch);
        visit_mentions(instruction, &mut |id, _| {
            let is_dead =
                |(_, home): &mut (Reg, Home)| *home == Home::Temporary && self.usage[id.index()].span.1 == index;
            if let Some((reg, _)) = self.homes[id.index()].take_if(is_dead) {
                slots.free.extend([reg.low, reg.high].into_iter().filter(|&slot| slot != ZERO));
            }
        });
    }
}

/// Whether an instruction is one of `opcodes`, on floats and with no rounding modifier.
pub(super) fn may_fuse(instruction: &Instruction, opcodes: &[&str]) -> bool {
    opcodes.contains(&instruction.opcode())
        && instruction.types().any(Type::is_float)
        && !instruction.modifiers().any(|word| matches!(word, "rn" | "rz" | "rm" | "rp"))
}
