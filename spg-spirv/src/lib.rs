//! Reflects SPIR-V, and adapts it to the resources that a launch binds.
//!
//! This crate serves the other spg crates, which depend on its exact version.

mod error;
mod index;
mod noted;
mod parse;
pub mod reflect;
pub mod rewrite;
mod separate;
mod specialization;
mod stand_ins;
mod unbindable;
mod verify;

pub use error::{Error, Result};
pub use noted::noted_values;
pub use rspirv::spirv::{Capability, ImageFormat};
pub use separate::separate_bindings;
pub use unbindable::Unbindable;
