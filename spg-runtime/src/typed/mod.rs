//! Devices, resources and frames whose types let rustc check a launch.

mod api;
pub mod bind;
mod device;
mod fence;
pub(crate) mod fields;
pub(crate) mod foreign;
mod frame;
mod launch;
mod resource;
mod sampler;
mod sides;
mod state;
mod transfer;
mod typed_buffers;
mod view;

pub use api::{Api, Cuda, Vulkan};
pub use device::Device;
pub use fence::Fence;
pub use foreign::Uses;
pub use frame::Frame;
pub use launch::{Count, Covers, Launch, bits_of, no_instance};
pub use resource::{
    Buffer, LayeredTexture1D, LayeredTexture2D, Resource, Texture1D, Texture2D, Texture3D, TypedBuffer,
};
pub use sampler::Sampler;
pub use sides::Side;
pub use state::State;
pub use transfer::{Readback, Staging};
pub use typed_buffers::TypedBuffers;
pub use view::{View, ViewMut};
