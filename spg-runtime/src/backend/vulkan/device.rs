//! One Vulkan device as a back end.

use std::sync::Arc;

use spg_abi::{Code, Description, Interface};

use super::copy_engine::CopyEngine;
use super::gpu::{Gpu, SubmissionId};
use super::kernel::Kernel;
use super::memory::Memory;
use super::submitter::Submitter;
use super::{admission, format, host, open, queue};
use crate::base::{DeviceChoice, DeviceInfo, KernelLimits, Limits, Result};
use crate::untyped::{Backend, Counters, Download, Fence, Object, Queue, Region, StagingMemory, own};

pub(crate) struct Vulkan {
    pub(crate) submitter: Arc<Submitter>,
    copy_engine: Option<Arc<CopyEngine>>,
    info: DeviceInfo,
    limits: Limits,
}

impl Vulkan {
    pub(crate) fn open(choice: DeviceChoice) -> Result<Self> {
        open::open(choice).map(Self::new)
    }

    pub(super) fn new(gpu: Gpu) -> Self {
        Self {
            info: open::describe(&gpu.device.adapter_info()),
            limits: format::limits(&gpu.limits),
            copy_engine: CopyEngine::of(&gpu).map(Arc::new),
            submitter: Arc::new(Submitter::new(gpu)),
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
        &self.submitter.gpu.counters
    }

    fn allocate(&self, description: &Description) -> Result<Object> {
        Ok(Box::new(Memory::allocate(&self.submitter.gpu, description)?))
    }

    fn load_module(&self, code: &Code) -> Result<Object> {
        // Each entry point is cut from it when it is loaded.
        admission::spirv(code)?;
        Ok(Box::new(code.clone()))
    }

    fn load_kernel(&self, module: &Object, interface: &Interface) -> Result<(Object, KernelLimits)> {
        let gpu = &self.submitter.gpu;
        Ok((Box::new(Kernel::load(gpu, own(module), interface)?), admission::kernel_limits(&gpu.limits)))
    }

    fn queue(&self) -> Box<dyn Queue> {
        Box::new(queue::VulkanQueue::new(self.submitter.clone()))
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<()> {
        self.submitter.record(|recording| recording.upload(bytes, to.into()))
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<()> {
        self.read_later(from)?.finish(bytes)
    }

    fn read_later(&self, from: &Region) -> Result<Box<dyn Download>> {
        Ok(Box::new(host::ReadBack::start(&self.submitter, from.into())?))
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn StagingMemory>> {
        Ok(Box::new(host::Staging::new(&self.submitter, self.copy_engine.as_ref(), bytes)?))
    }

    fn synchronize(&self) -> Result<()> {
        self.submitter.release_dead();
        self.submitter.gpu.synchronize()
    }

    fn fence(&self) -> Result<Box<dyn Fence>> {
        Ok(Box::new(Submitted(self.submitter.clone(), self.submitter.gpu.last_submission())))
    }

    fn free_retired(&self) {
        self.submitter.release_dead();
        self.submitter.gpu.free_retired();
    }
}

struct Submitted(Arc<Submitter>, SubmissionId);

impl Fence for Submitted {
    fn is_done(&self) -> Result<bool> {
        self.0.gpu.is_done(self.1)
    }

    fn wait(&self) -> Result<()> {
        self.0.gpu.wait(self.1)
    }
}
