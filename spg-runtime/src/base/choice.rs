//! Choosing a device, and learning which one it was.

use std::fmt;

use spg_abi::ApiKind;

use super::error::{Error, Result};

/// Which device to open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// A GPU if there is one, and otherwise the CPU. A GPU that is present but unusable is an error.
    ///
    /// The environment variable `SPG_DEVICE` (`auto`, `gpu`, `cpu` or a GPU's index) replaces this choice.
    #[default]
    Auto,
    /// The first GPU, or an error.
    Gpu,
    /// The GPU with this index, counted from 0. Vulkan counts CUDA's GPUs first, in CUDA's order.
    GpuIndex(usize),
    /// The simulator for CUDA, and a software device for Vulkan.
    Cpu,
}

impl DeviceChoice {
    pub(crate) fn or_environment(self) -> Result<Self> {
        let Some(setting) = std::env::var_os("SPG_DEVICE").filter(|_| self == Self::Auto) else { return Ok(self) };
        match &*setting.to_string_lossy() {
            "" | "auto" => Ok(Self::Auto),
            "gpu" => Ok(Self::Gpu),
            "cpu" => Ok(Self::Cpu),
            other => other.parse().map(Self::GpuIndex).map_err(|_| {
                Error::invalid(format!("SPG_DEVICE is `{other}`"))
                    .with_help("set it to auto, gpu, cpu or the index of a GPU")
            }),
        }
    }
}

/// What runs the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// Hardware.
    Gpu,
    /// spg's CUDA simulator, on the CPU.
    Simulator,
    /// A Vulkan driver that runs on the CPU.
    Software,
}

/// What a device is. It prints as one line, such as `NVIDIA H100 80GB HBM3 (CUDA, GPU)`.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub(crate) api: ApiKind,
    kind: DeviceKind,
    name: String,
}

impl DeviceInfo {
    pub(crate) fn new(api: ApiKind, kind: DeviceKind, name: impl Into<String>) -> Self {
        Self { api, kind, name: name.into() }
    }

    /// The name that its driver gives.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is hardware.
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs_on = if self.kind == DeviceKind::Gpu { "GPU" } else { "CPU" };
        write!(f, "{} ({}, {runs_on})", self.name, self.api)
    }
}
