//! A device of either API.

use spg_abi::{ApiKind, Description};

use super::frame::AnyFrame;
use crate::base::{DeviceChoice, DeviceInfo, Fusion, Proofs, Result};
use crate::typed::{Cuda, Device, Vulkan};
use crate::untyped::{AnyResource, RawDevice};

/// A [`Device`] whose API is chosen at run time. Clones share it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AnyDevice {
    /// An NVIDIA GPU or the simulator.
    Cuda(Device<Cuda>),
    /// A Vulkan device.
    Vulkan(Device<Vulkan>),
}

impl AnyDevice {
    /// Opens the chosen device of an API.
    pub fn open(api: ApiKind, choice: DeviceChoice) -> Result<Self> {
        RawDevice::open(api, choice).map(Self::from_raw)
    }

    /// A device that checks every resource and launch, and holds and runs nothing. It needs no driver.
    pub fn checking(api: ApiKind) -> Self {
        Self::from_raw(RawDevice::dry(api))
    }

    /// Its API.
    pub fn api(&self) -> ApiKind {
        self.raw().api()
    }

    /// What it is.
    pub fn info(&self) -> &DeviceInfo {
        self.raw().info()
    }

    /// Makes a resource that holds zeros.
    pub fn allocate(&self, description: &Description) -> Result<AnyResource> {
        self.raw().allocate(description)
    }

    /// Records one frame and submits it, as [`Device::run`] does.
    pub fn run<R>(&self, record: impl FnOnce(&mut AnyFrame<'_>) -> Result<R>) -> Result<R> {
        match self {
            Self::Cuda(device) => device.run(|frame| record(&mut frame.into())),
            Self::Vulkan(device) => device.run(|frame| record(&mut frame.into())),
        }
    }

    /// As [`Device::set_proofs`].
    pub fn set_proofs(&self, proofs: Proofs) {
        self.raw().set_proofs(proofs);
    }

    /// As `Device::set_fusion`. Vulkan never fuses.
    pub fn set_fusion(&self, fusion: Fusion) {
        self.raw().set_fusion(fusion);
    }

    /// Waits for all submitted work, and reports its faults.
    pub fn synchronize(&self) -> Result<()> {
        self.raw().synchronize()
    }

    #[doc(hidden)]
    pub fn from_raw(raw: RawDevice) -> Self {
        match raw.api() {
            ApiKind::Cuda => Self::Cuda(Device::wrap(raw)),
            ApiKind::Vulkan => Self::Vulkan(Device::wrap(raw)),
        }
    }

    #[doc(hidden)]
    pub fn raw(&self) -> &RawDevice {
        match self {
            Self::Cuda(device) => device.raw(),
            Self::Vulkan(device) => device.raw(),
        }
    }
}
