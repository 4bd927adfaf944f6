//! Reflects SPIR-V, and adapts it to the resources that a launch binds: as SPIR-V for Vulkan, or as PTX for CUDA.
//!
//! This crate serves the other spg crates, which depend on its exact version.

mod error;
mod files;
mod handles;
mod index;
mod layout;
mod noted;
mod parse;
mod prune;
pub mod ptx;
pub mod rays;
pub mod reflect;
pub mod rewrite;
mod separate;
mod specialization;
mod stand_ins;
mod unbindable;
mod verify;

pub use error::{Error, Result};
pub use files::rename_files;
pub use noted::noted_values;
pub use rspirv::spirv::{Capability, ImageFormat};
pub use separate::separate_bindings;
pub use unbindable::Unbindable;
