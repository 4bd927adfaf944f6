//! Kernels, called by keyword.

mod arguments;
mod class;
mod entry;
mod fixes;
mod launch;
mod load;
mod repeat;

pub(crate) use arguments::number;
pub(crate) use class::Kernel;
pub(crate) use load::{Compiled, Loader};
