//! What the blocks of a launch share, and the names of places in it.

use spg_ptx::Instruction;
use spg_ptx::passes::fuse::stage_at;

use super::overlap::Backup;
use super::resources::Resources;
use super::stop::Stop;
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
    pub(super) stop: Stop,
}

impl Context<'_> {
    /// `pcs` are the thread's instruction, then the calls that led to it.
    #[cold]
    pub(super) fn locate(&self, error: Error, pcs: &[Pc], block: [u32; 3], thread: usize) -> Error {
        let entry = &self.module.ptx.functions[self.entry];
        let stage = pcs.last().and_then(|&pc| stage_at(entry, self.program.origins[pc as usize].1));
        let kernel = names::plain(stage.map_or(&entry.name, |(_, symbol)| symbol));
        let error = error.at(format_args!("{}, {}", self.block_name(block), self.thread_name(thread)));
        let error = error.located(self.position(pcs.iter().copied())).at(format_args!("kernel `{kernel}`"));
        error.in_stage(stage.map(|(number, _)| number))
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
