//! The functions behind `spg::interop`.

#![allow(unsafe_code, reason = "raw handles cross the boundary here")]

#[cfg(feature = "cuda")]
pub mod cudarc_0_19;
#[cfg(feature = "vulkan")]
pub mod wgpu_31;
