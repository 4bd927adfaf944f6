//! Fitting into programs that already use cudarc or wgpu.
//!
//! `spg::interop` re-exports the two crates beside these calls. From here, rustdoc would copy all their pages.

#![allow(unsafe_code, reason = "raw handles cross the boundary here")]

#[cfg(feature = "cuda")]
pub mod cudarc_0_19;
#[cfg(feature = "vulkan")]
pub mod wgpu_31;
