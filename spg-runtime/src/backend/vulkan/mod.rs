//! Slang shaders on Vulkan, through wgpu.

mod admission;
mod adopt;
mod bind;
mod copy_engine;
mod count;
mod device;
mod features;
mod format;
mod gpu;
mod grid;
mod host;
mod host_buffer;
mod kernel;
mod launch;
mod memory;
mod open;
mod pipeline;
mod place;
mod queue;
mod recording;
pub(super) mod reference;
mod repack;
#[cfg(all(feature = "cuda", unix))]
pub(super) mod share;
mod software;
mod submitter;
mod timer;
mod transfer;
mod validation;

pub(crate) use self::device::Vulkan;
pub(crate) use self::features::{OPTIONAL, REQUIRED};
pub(crate) use self::gpu::Gpu;
pub(crate) use self::memory::Memory;
#[cfg(all(feature = "cuda", unix))]
pub(super) use self::submitter::Submitter;
pub(crate) use queue::EncoderWork;
