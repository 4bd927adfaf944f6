//! One GPU as a back end.

use std::sync::Arc;

use cudarc::driver::{CudaStream, sys};
use spg_abi::{ApiKind, Code, Description, Interface};

use super::context::Context;
use super::memory::Memory;
use super::module::{Function, Module};
use super::{copy, overlap, queue};
use crate::base::{DeviceInfo, DeviceKind, KernelLimits, Limits, Result};
use crate::untyped::{Backend, Counters, Download, Object, Queue, Region, StagingMemory, own};

/// One GPU, with one stream for all work that must stay in order.
#[derive(Clone)]
pub(crate) struct Gpu {
    pub(crate) context: Arc<Context>,
    info: DeviceInfo,
    limits: Limits,
    copier: Arc<copy::Copier>,
    overlap: Arc<overlap::Overlap>,
}

impl Gpu {
    pub(crate) fn on(stream: Arc<CudaStream>) -> Result<Self> {
        let context = Context::new(stream)?;
        let name = context.check(context.cudarc().name(), "ask the GPU's name")?;
        let copier = Arc::new(copy::Copier::new(&context));
        Ok(Self {
            info: DeviceInfo::new(ApiKind::Cuda, DeviceKind::Gpu, name),
            limits: context.limits()?,
            overlap: Arc::new(overlap::Overlap::new(&context, &copier)?),
            copier,
            context,
        })
    }

    /// Copies a region's packed elements to device memory at `address`, in order with all other work.
    ///
    /// # Safety
    ///
    /// `address` must have room for them until the stream has done so.
    pub(crate) unsafe fn pack(&self, from: &Region, address: sys::CUdeviceptr) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the caller vouches for the address.
        unsafe { self.copier.pack(from, copy::Place::Device(address)) }
    }

    /// The reverse of [`Self::pack`], with the same obligation.
    pub(crate) unsafe fn unpack(&self, address: sys::CUdeviceptr, to: &Region) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the caller vouches for the address.
        unsafe { self.copier.unpack(copy::Place::Device(address), to) }
    }
}

impl Backend for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn counters(&self) -> &Counters {
        &self.context.counters
    }

    fn allocate(&self, description: &Description) -> Result<Object> {
        self.context.enter()?;
        let memory = Memory::allocate(&self.context, description)?;
        self.copier.zero(&memory, description, 0, 0)?;
        Ok(Box::new(memory))
    }

    fn load_module(&self, code: &Code) -> Result<Object> {
        self.context.enter()?;
        Ok(Box::new(Module::load(&self.context, code)?))
    }

    fn load_kernel(&self, module: &Object, interface: &Interface) -> Result<(Object, KernelLimits)> {
        self.context.enter()?;
        let (function, limits) = Function::load(own(module), interface)?;
        Ok((Box::new(function), limits))
    }

    fn queue(&self) -> Box<dyn Queue> {
        Box::new(queue::GpuQueue::new(&self.context, &self.copier))
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<()> {
        self.context.enter()?;
        self.copier.write(to, bytes)
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<()> {
        self.context.enter()?;
        self.copier.read(from, bytes)
    }

    fn read_later(&self, from: &Region) -> Result<Box<dyn Download>> {
        self.context.enter()?;
        self.overlap.download(from)
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn StagingMemory>> {
        self.context.enter()?;
        self.overlap.staging(bytes)
    }

    fn synchronize(&self) -> Result<()> {
        self.context.synchronize()
    }

    fn free_retired(&self) {
        if !self.context.retired.is_empty() {
            self.context.free_retired();
        }
    }
}
