//! CUDA on a GPU, through the driver API.

mod context;
mod copy;
mod discovery;
mod driver;
mod gpu;
mod memory;
mod module;
mod overlap;
mod queue;
mod replay;
mod step;
mod texture;

pub(crate) use context::Context;
pub(crate) use discovery::open;
#[cfg(feature = "vulkan")]
pub(crate) use discovery::uuids;
#[cfg(all(feature = "vulkan", unix))]
pub(crate) use driver::Handle;
pub(crate) use gpu::Gpu;
pub(crate) use memory::{Memory, Owner, Storage, array_descriptor};
