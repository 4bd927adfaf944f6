//! What a kernel does with its pointers, textures and surfaces.
//!
//! The kernel and the functions it calls become a graph of where values may flow, regardless of order. Each
//! instruction marks the values that it uses as an address or a handle, and the marks travel back along the graph to
//! the parameters. A value that goes where the graph cannot follow is marked as lost, which answers every question
//! about it with "unknown". Time and memory are linear in the number of instructions.
//!
//! ```
//! use spg_ptx::analysis::{Analysis, Rank, Writes};
//!
//! let module = spg_ptx::parse(
//!     ".version 8.0 .target sm_75 .entry peek(.param .u64 image) {
//!         .reg .b64 %handle; .reg .b32 %texel;
//!         ld.param.u64 %handle, [image];
//!         suld.b.2d.b32.trap {%texel}, [%handle, {0, 0}];
//!     }",
//! )?;
//! let image = Analysis::of(&module, module.function("peek").unwrap()).usage(0, 0);
//! assert_eq!((image.surface_rank(), image.writes()), (Some(Rank::Tex2D), Writes::Never));
//! # Ok::<(), spg_ptx::ParseError>(())
//! ```

mod flow;
mod memory;
mod needs;
mod picked;
pub(crate) mod program;
mod reader;
mod remainder;
mod stored;
mod surface_x;
mod usage;

use std::collections::HashMap;

pub use needs::{GridSync, grid_sync, stack_grows};
pub use spg_abi::{Class, Rank};
pub use stored::{Contents, surface_contents};
pub use surface_x::{MisalignedAccess, misaligned_surface_accesses};
pub use usage::{Role, Usage, Writes};

use self::program::Program;
pub(crate) use self::program::{Call, each_leaf};
use crate::{Function, Module};

/// The use of every 8-byte word of a kernel's parameters.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// By parameter and word.
    words: HashMap<(usize, i64), Usage>,
    /// For each parameter, what holds for all its words.
    whole: Vec<Usage>,
}

impl Analysis {
    /// Reads the body of `kernel` and of every function in `module` that it calls.
    pub fn of(module: &Module, kernel: &Function) -> Self {
        let (mut flow, mut memory) = reader::read(&Program::of(module, kernel));
        memory.resolve(&mut flow);
        let usages = flow.solve();
        // The kernel's parameters are the first variables.
        let params = &memory.variables[..kernel.params.len()];
        let words = params
            .iter()
            .enumerate()
            .flat_map(|(param, variable)| variable.words.iter().map(move |(word, node)| ((param, *word), *node)));
        Self {
            words: words.map(|(place, node)| (place, usages[node])).collect(),
            whole: params.iter().map(|variable| usages[variable.read_anywhere].blurred()).collect(),
        }
    }

    /// The use of the eight bytes at `offset` in the parameter with the index `param`.
    pub fn usage(&self, param: usize, offset: u64) -> Usage {
        let word = |offset: u64| self.words.get(&(param, (offset / 8) as i64)).copied().unwrap_or_default();
        let own = match offset % 8 {
            0 => word(offset),
            _ => word(offset).with(word(offset.saturating_add(8))).blurred(),
        };
        own.with(self.whole.get(param).copied().unwrap_or(Usage::LOST))
    }
}
