//! What the blocks of a launch share, and the names of places in it.

use spg_ptx::Instruction;

use super::overlap::Backup;
use super::resources::Resources;
use crate::error::Place;
use crate::launch::unflatten;
use crate::module::Loaded;
use crate::program::{Pc, Program};
use crate::registers::Lanes;
use crate::{Error, Launch, names};

/// What all blocks of a launch share.
pub(super) struct Context<'a> {
    pub(super) module: &'a Loaded,
    pub(super) program: &'a Program,
    pub(super) entry: usize,
    pub(super) launch: &'a Launch<'a>,
    pub(super) resources: Resources<'a>,
    /// Of each memory that the launch may write, if it may have to be taken back.
    pub(super) backups: Vec<Backup<'a>>,
    /// For each warp of a block, `threadIdx` in each lane.
    pub(super) thread_indices: Vec<[Lanes<u32>; 3]>,
    pub(super) threads: usize,
}

impl Context<'_> {
    #[cold]
    pub(super) fn locate(&self, error: Error, place: Place, block: [u32; 3], thread: usize) -> Error {
        let kernel = names::plain(&self.module.ptx.functions[self.entry].name);
        let error = error.at(format_args!("{}, {}", self.block_name(block), self.thread_name(thread)));
        error.located(place).at(format_args!("kernel `{kernel}`"))
    }

    pub(super) fn position(&self, pcs: impl IntoIterator<Item = Pc>) -> Place {
        self.module.position(pcs.into_iter().map(|pc| self.program.origins[pc as usize]))
    }

    pub(super) fn instruction(&self, pc: Pc) -> &Instruction {
        let (function, index) = self.program.origins[pc as usize];
        &self.module.ptx.functions[function].instructions[index]
    }

    pub(super) fn is_in_cub(&self, pc: Pc) -> bool {
        let (ptx, (function, index)) = (&self.module.ptx, self.program.origins[pc as usize]);
        let function = &ptx.functions[function];
        let innermost = ptx.positions(function, &function.instructions[index]).next();
        innermost.is_some_and(|position| position.path.split(['/', '\\']).any(|folder| folder == "cub"))
    }

    pub(super) fn block_name(&self, block: [u32; 3]) -> String {
        format!("block {}", triple(block))
    }

    pub(super) fn thread_name(&self, thread: usize) -> String {
        format!("thread {}", triple(unflatten(thread as u64, self.launch.block)))
    }
}

fn triple<T: std::fmt::Display>([x, y, z]: [T; 3]) -> String {
    format!("({x}, {y}, {z})")
}
