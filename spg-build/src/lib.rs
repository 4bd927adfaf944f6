//! Compiles and reflects CUDA and Slang kernels, and generates their launch structs.
//!
//! Call [`compile`] from `build.rs`, and `spg::include_kernels!()` in the crate:
//!
//! ```no_run
//! spg_build::compile("kernels");
//! ```
//!
//! [`Builder`] takes include paths, defines, architectures and compiler flags.
//!
//! | variable | meaning |
//! |---|---|
//! | `SPG_NVCC`, `SPG_SLANGC` | the compiler to use instead of searching for one |
//! | `SPG_CUDA_ARCH` | the GPUs to make machine code for, such as `86,90` |
//! | `SPG_CACHE_DIR` | where compiled kernels are kept |

mod builder;
mod cache;
mod compiled;
mod compiler;
mod cuda;
mod depfile;
mod error;
mod generate;
mod job;
mod options;
mod out_dir;
mod parallel;
mod paths;
mod process;
mod slang;
mod source;
mod text;
mod toolchain;

pub use builder::Builder;
pub use error::{Error, Result};

/// Compiles every kernel in `folder` and its sub-folders, and generates what `spg::include_kernels!()` includes.
///
/// On failure it prints a report and ends the build script.
pub fn compile(folder: impl AsRef<std::path::Path>) {
    Builder::new().folder(folder).compile();
}

/// What the other spg crates need to compile kernels at run time. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::compiled::{Compiled, Entry};
    pub use crate::compiler::Compiler;
    pub use crate::options::{Architecture, Options};
    pub use crate::slang::own_interfaces;
    pub use crate::source::SourceKind;
    pub use crate::text::decode;
    pub use crate::toolchain::{Installed, Tool, Version, host_compiler, libclang_version};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/building.md")]
struct Manual;
