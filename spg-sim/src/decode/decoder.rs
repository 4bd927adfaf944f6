//! The state of decoding, and the choice of a decoder for each opcode.

use std::collections::{HashMap, HashSet};

use spg_ptx::{Function, Instruction, Type};

use super::modifiers::Modifiers;
pub(super) use super::modifiers::unsupported;
use super::slots::{RegisterMap, Slots};
use crate::module::Loaded;
use crate::program::{Guard, Program};
use crate::registers::Reg;
use crate::{Error, ErrorKind, Result};

/// Where a function's variables lie: a kernel's parameters among the launch's arguments, the rest in its stack frame.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) params: Vec<usize>,
    pub(super) returns: Vec<usize>,
    pub(super) locals: Vec<usize>,
    /// The sizes of the `.local` and the `.param` variables.
    pub(super) sizes: [usize; 2],
}

/// The factors of a product, kept for the sums that it is fused into.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub(super) factors: [Reg; 2],
    pub(super) ty: Type,
    pub(super) is_negated: bool,
}

/// The state that outlives one function.
pub(super) struct Shared {
    pub(super) program: Program,
    pub(super) slots: Slots,
    /// The index in [`Program::shared`] of each variable, by its function (if it has one) and its index there.
    pub(super) variables: HashMap<(Option<usize>, usize), usize>,
}

/// Decodes the instructions of one function.
pub(super) struct Decoder<'a> {
    pub(super) module: &'a Loaded,
    pub(super) out: &'a mut Shared,
    pub(super) function: &'a Function,
    pub(super) frame: Frame,
    pub(super) registers: RegisterMap,
    /// The products of this basic block that a sum may be fused with, by the index of their register.
    pub(super) products: HashMap<usize, Product>,
    /// The lines on which a literal NaN is the maths library's.
    pub(super) library_lines: HashSet<(u32, u32)>,
    /// The indices of the current function and instruction.
    pub(super) origin: (usize, usize),
    pub(super) modifiers: Modifiers<'a>,
    pub(super) guard: Option<Guard>,
}

pub(super) fn invalid(what: &str) -> Error {
    Error::new(ErrorKind::InvalidPtx, what)
}

impl<'a> Decoder<'a> {
    pub(super) fn current(&self) -> &'a Instruction {
        &self.function.instructions[self.origin.1]
    }

    pub(super) fn instruction(&mut self, index: usize) -> Result<()> {
        self.origin.1 = index;
        let instruction = self.current();
        self.modifiers = Modifiers::of(instruction);
        self.set_guard();
        let outcome = self.dispatch(instruction.opcode()).and_then(|()| self.modifiers.finish());
        self.registers.release(instruction, index, &mut self.out.slots);
        outcome.map_err(|error| {
            let name = &instruction.mnemonic;
            let error = match error.kind() {
                ErrorKind::Unsupported => error.at(format_args!("`{name}`")),
                _ => error.at(format_args!("`{name}` is malformed")),
            };
            error.located(self.module.position([self.origin]))
        })
    }

    fn dispatch(&mut self, opcode: &str) -> Result<()> {
        match opcode {
            "mov" => self.mov(),
            "cvt" => self.convert(),
            "setp" | "set" => self.compare(opcode == "setp"),
            "selp" => self.select(),
            "slct" => self.select_by_sign(),
            "testp" => self.classify(),
            "and" | "or" | "xor" | "not" | "cnot" | "lop3" => self.logic(opcode),
            "shl" | "shr" => self.shift(opcode == "shl"),
            "shf" => self.funnel_shift(),
            "popc" | "clz" | "brev" | "bfind" | "fns" => self.bit_count(opcode),
            "bfe" | "bfi" | "bmsk" | "szext" => self.bit_field(opcode),
            "prmt" => self.permute(),
            "dp4a" | "dp2a" => self.dot_product(opcode == "dp4a"),
            "ld" | "ldu" => self.load(),
            "st" => self.store(),
            "cvta" | "isspacep" => self.address_space(opcode == "cvta"),
            "cp" => self.copy(),
            "prefetch" | "prefetchu" | "createpolicy" | "nanosleep" | "pmevent" | "griddepcontrol" => self.hint(),
            "atom" | "red" => self.atomic(opcode == "atom"),
            "tex" | "tld4" => self.sample(opcode == "tld4"),
            "suld" | "sust" => self.surface(opcode == "sust"),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => self.control(opcode),
            "bar" | "barrier" => self.barrier(opcode == "bar"),
            "membar" | "fence" => self.fence(),
            "shfl" | "vote" | "match" | "redux" | "elect" | "activemask" => self.collective(opcode),
            _ if opcode.starts_with('v') => self.video(opcode),
            _ if self.current().types().any(|ty| ty.is_float()) => self.float(opcode),
            _ => self.integer(opcode),
        }
    }
}
