//! Reads, analyses and rewrites PTX.
//!
//! [`parse`] gives a [`Module`] in which names are already resolved: nested scopes are gone, every register is an index
//! and every label is the index of an instruction. Instructions are not interpreted, so unknown ones parse too.
//! [`print()`] turns it into text again, and the [`passes`] change it on the way.
//!
//! ```
//! let module = spg_ptx::parse(".version 8.0 .target sm_75 .entry fill(.param .u64 out) .maxntid 16, 16 { ret; }")?;
//! let kernel = module.function("fill").unwrap();
//! assert_eq!(kernel.params[0].size(), 8);
//! assert_eq!(kernel.max_threads(), Some(256));
//! # Ok::<(), spg_ptx::ParseError>(())
//! ```

pub mod analysis;
mod footprint;
mod instruction;
mod lexer;
mod module;
pub mod names;
mod parser;
pub mod passes;
mod printer;
mod source;
mod variable;

pub use footprint::{footprint, target_name};
pub use instruction::{Base, Constant, Guard, Instruction, Location, LocationId, Operand, Symbol};
pub use module::{Function, Label, Module, Register};
pub use parser::{ParseError, parse};
pub use printer::{Unsupported, print};
pub use source::{Position, rename_files};
use variable::Linkage;
pub use variable::{Initializer, RegisterId, Relocation, Space, Type, Variable};
