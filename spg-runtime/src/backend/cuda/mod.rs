//! CUDA on a GPU, through the driver API.

mod branches;
mod context;
mod copy;
mod count;
mod discovery;
mod driver;
mod foreign;
mod gpu;
mod graph;
mod memory;
mod module;
mod mover;
mod queue;
mod replay;
mod rewritten;
mod step;
mod texture;
mod transfers;

pub(crate) use discovery::open;
#[cfg(feature = "vulkan")]
pub(crate) use discovery::uuids;
pub(crate) use foreign::StreamWork;
pub(crate) use gpu::Gpu;
pub(crate) use memory::{Memory, Owner, Storage, array_descriptor};
#[cfg(all(feature = "vulkan", unix))]
pub(crate) use {
    context::Context,
    copy::{Copier, Place},
    driver::Handle,
};
