//! The two APIs that own resources and run kernels.

use spg_abi::ApiKind;

/// [`Cuda`] or [`Vulkan`].
pub trait Api: Send + Sync + 'static + crate::base::Sealed {
    #[doc(hidden)]
    const KIND: ApiKind;
}

/// Runs CUDA kernels, and shaders where that is asked for, on an NVIDIA GPU or in the simulator.
#[derive(Clone, Copy, Debug)]
pub enum Cuda {}

/// Runs Slang kernels, on any Vulkan device.
#[derive(Clone, Copy, Debug)]
pub enum Vulkan {}

impl crate::base::Sealed for Cuda {}
impl crate::base::Sealed for Vulkan {}

impl Api for Cuda {
    const KIND: ApiKind = ApiKind::Cuda;
}

impl Api for Vulkan {
    const KIND: ApiKind = ApiKind::Vulkan;
}
