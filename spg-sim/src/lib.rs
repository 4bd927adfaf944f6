//! Runs PTX on the CPU and checks every access.
//!
//! ```
//! use spg_sim::{Access, Binding, Launch, Memory, Module, Resource};
//!
//! let module = Module::load(
//!     ".version 8.0 .target sm_75 .address_size 64
//!      .entry answer(.param .u64 out) { .reg .u64 p; ld.param.u64 p, [out]; st.global.u8 [p], 42; }",
//! )?;
//! let memory = Memory::new(1)?;
//! let resource = Resource::Buffer { memory: &memory, range: 0..1, access: Access::Write };
//! let bindings = [Binding { name: "out", offset: Some(0), resource }];
//! module.kernel("answer")?.launch(&Launch { params: &[0; 8], bindings: &bindings, ..Launch::default() })?;
//!
//! let mut result = [0];
//! memory.read(0, &mut result)?;
//! assert_eq!(result, [42]);
//! # Ok::<(), spg_sim::Error>(())
//! ```

mod address;
mod array;
mod decode;
mod error;
mod float;
mod kernel;
mod launch;
mod memory;
mod module;
mod program;
mod registers;
mod run;
mod storage;

pub use array::{Array, Channel, Format, Shape};
pub use error::{Error, ErrorKind, Result};
pub use kernel::Kernel;
pub use launch::{Access, AddressMode, Binding, Checks, Filter, Launch, ReadMode, Resource, Sampler, Texels};
pub use memory::Memory;
pub use module::Module;
pub use run::stop_when;
use spg_ptx::names;
