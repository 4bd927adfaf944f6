//! Fitting into programs that already use cudarc or wgpu.
//!
//! Each module is named for the version whose types it uses, so that a later version can be added beside it.

#![allow(unsafe_code, reason = "raw handles cross the boundary here")]

#[cfg(feature = "cuda")]
pub mod cudarc_0_19;
#[cfg(feature = "vulkan")]
pub mod wgpu_31;
