//! Slang shaders on Vulkan, through wgpu.

mod adopt;
mod bind;
mod features;
mod ferry;
mod format;
mod gpu;
mod host;
mod kernel;
mod launch;
mod memory;
mod open;
mod pipeline;
mod queue;
mod recording;
mod repack;
mod replay;
#[cfg(all(feature = "cuda", unix))]
pub(super) mod share;
mod timer;
mod transfer;
mod validation;

use std::sync::Arc;

use spg_abi::{Code, Description, Interface};

pub(crate) use self::features::{OPTIONAL, REQUIRED};
pub(crate) use self::gpu::Gpu;
#[cfg(all(feature = "cuda", unix))]
pub(super) use self::gpu::Partner;
use self::kernel::Kernel;
pub(crate) use self::memory::Memory;
use crate::base::{DeviceChoice, DeviceInfo, Error, KernelLimits, Limits, Result};
use crate::untyped::{Backend, Counters, Download, Object, Queue, Region, StagingMemory};

/// One Vulkan device.
pub(crate) struct Vulkan {
    pub(crate) gpu: Arc<Gpu>,
    info: DeviceInfo,
    limits: Limits,
}

/// A module as its compiler wrote it. Each entry point is cut from it when it is loaded.
struct Spirv(std::borrow::Cow<'static, [u8]>);

impl Vulkan {
    pub(crate) fn open(choice: DeviceChoice) -> Result<Self> {
        open::open(choice).map(Self::new)
    }

    fn new(gpu: Gpu) -> Self {
        Self {
            info: open::describe(&gpu.device.adapter_info()),
            limits: format::limits(&gpu.limits),
            gpu: Arc::new(gpu),
        }
    }
}

impl Backend for Vulkan {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn counters(&self) -> &Counters {
        &self.gpu.counters
    }

    fn allocate(&self, description: &Description) -> Result<Object> {
        self.gpu.release_dead();
        Ok(Box::new(Memory::allocate(&self.gpu, description)?))
    }

    fn load_module(&self, code: &Code) -> Result<Object> {
        match code {
            Code::Spirv(bytes) => Ok(Box::new(Spirv(bytes.clone()))),
            Code::Cuda { .. } => Err(Error::invalid("CUDA code cannot run on Vulkan; load it on a CUDA device")),
        }
    }

    fn load_kernel(&self, module: &Object, interface: &Interface) -> Result<(Object, KernelLimits)> {
        let Spirv(code) = module.downcast_ref().expect("a back end sees only its own modules");
        let kernel = Kernel::load(&self.gpu, code, interface)?;
        let threads = self.gpu.limits.max_compute_invocations_per_workgroup;
        Ok((Box::new(kernel), KernelLimits { threads, dynamic_shared_bytes: 0 }))
    }

    fn queue(&self) -> Box<dyn Queue> {
        Box::new(queue::Batches::new(self.gpu.clone()))
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<()> {
        self.gpu.record(|recording| recording.upload(bytes, to.into()))
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<()> {
        self.read_later(from)?.finish(bytes)
    }

    fn read_later(&self, from: &Region) -> Result<Box<dyn Download>> {
        Ok(Box::new(host::ReadBack::start(&self.gpu, from.into())?))
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn StagingMemory>> {
        Ok(Box::new(host::Staging::new(&self.gpu, bytes)?))
    }

    fn synchronize(&self) -> Result<()> {
        self.gpu.release_dead();
        self.gpu.wait(self.gpu.ticket())
    }
}
