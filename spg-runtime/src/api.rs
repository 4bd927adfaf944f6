//! The two APIs that own resources and run kernels.

use spg_abi::Language;

/// [`Cuda`] or [`Vulkan`].
pub trait Api: Send + Sync + 'static + crate::Sealed {
    #[doc(hidden)]
    const LANGUAGE: Language;
}

/// Runs CUDA kernels, on an NVIDIA GPU or in the simulator.
#[derive(Clone, Copy, Debug)]
pub enum Cuda {}

/// Runs Slang kernels, on any Vulkan device.
#[derive(Clone, Copy, Debug)]
pub enum Vulkan {}

impl crate::Sealed for Cuda {}
impl crate::Sealed for Vulkan {}

impl Api for Cuda {
    const LANGUAGE: Language = Language::Cuda;
}

impl Api for Vulkan {
    const LANGUAGE: Language = Language::Slang;
}
