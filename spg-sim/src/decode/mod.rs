//! From the PTX tree to a [`Program`]. Whatever is not understood here is refused, down to a single modifier.

mod atomic;
mod bits;
mod compare;
mod control;
mod convert;
mod emit;
mod float;
mod fusion;
mod image;
mod integer;
mod layout;
mod memory;
mod modifiers;
mod operand;
mod routine;
mod single;
mod slots;
mod sync;
mod video;

use std::collections::HashMap;

use spg_ptx::{Function, Instruction};

use self::fusion::Product;
use self::modifiers::Modifiers;
use self::routine::Frame;
use self::slots::{RegisterMap, Slots};
use crate::module::Loaded;
use crate::program::{Guard, Program};
use crate::{Error, ErrorKind, Result};

pub(crate) use self::routine::decode;

/// The state that outlives one function.
struct Shared {
    program: Program,
    slots: Slots,
    /// The index in [`Program::shared`] of each variable, by its function (if it has one) and its index there.
    variables: HashMap<(Option<usize>, usize), usize>,
}

/// Decodes the instructions of one function.
struct Decoder<'a> {
    module: &'a Loaded,
    out: &'a mut Shared,
    function: &'a Function,
    frame: Frame,
    registers: RegisterMap,
    /// The products of this basic block that a sum may be fused with, by the index of their register.
    products: HashMap<usize, Product>,
    /// The indices of the current function and instruction.
    origin: (usize, usize),
    modifiers: Modifiers<'a>,
    guard: Option<Guard>,
}

fn invalid(what: &str) -> Error {
    Error::new(ErrorKind::InvalidPtx, what)
}

/// The current instruction is not simulated. The message is filled in by [`Decoder::instruction`].
fn unsupported() -> Error {
    Error::new(ErrorKind::Unsupported, "")
}

fn unsupported_because(reason: String) -> Error {
    Error::new(ErrorKind::Unsupported, reason)
}

impl<'a> Decoder<'a> {
    fn current(&self) -> &'a Instruction {
        &self.function.instructions[self.origin.1]
    }

    fn instruction(&mut self, index: usize) -> Result<()> {
        self.origin.1 = index;
        let instruction = self.current();
        self.modifiers = Modifiers::of(instruction);
        self.set_guard();
        let outcome = self.dispatch(instruction.opcode()).and_then(|()| self.modifiers.finish());
        self.registers.release(instruction, index, &mut self.out.slots);
        outcome.map_err(|error| {
            let name = &instruction.mnemonic;
            let message = match error.kind() {
                ErrorKind::Unsupported if error == unsupported() => {
                    format!("the simulator does not support the instruction `{name}`; run this kernel on a GPU")
                }
                ErrorKind::Unsupported => format!("the simulator does not support {error}; run this kernel on a GPU"),
                _ => format!("`{name}` is malformed: {error}"),
            };
            Error::new(error.kind(), message).at(self.module.position([self.origin]))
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
