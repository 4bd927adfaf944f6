//! Sharing a device, buffers and textures with code that uses wgpu 31.

mod record;
mod share;

pub use record::record;
pub use share::{REQUIRED_FEATURES, adopt_buffer, adopt_device, adopt_texture, buffer, device, features, texture};
