//! Fitting into programs that already use cudarc or wgpu.
//!
//! `spg::interop` puts each crate beside its calls. Were it in their module here, rustdoc would copy all its pages.

#![allow(unsafe_code, reason = "raw handles cross the boundary here")]

#[cfg(feature = "cuda")]
pub mod cudarc_0_19;
#[cfg(feature = "cuda")]
pub(crate) mod hosted;
#[cfg(any(feature = "cuda", feature = "vulkan"))]
mod in_frame;
#[cfg(feature = "vulkan")]
pub mod wgpu_31;

#[cfg(feature = "cuda")]
#[doc(no_inline)]
pub use cudarc;
#[cfg(feature = "vulkan")]
#[doc(no_inline)]
pub use wgpu;
