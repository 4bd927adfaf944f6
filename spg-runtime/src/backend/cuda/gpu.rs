//! One GPU as a back end.

use std::sync::Arc;

use cudarc::driver::{CudaEvent, CudaStream};
use spg_abi::{ApiKind, Code, Description, Interface};

use super::context::Context;
use super::count::GridSetter;
use super::memory::Memory;
use super::module::{Function, Module};
use super::{copy, queue, transfers};
use crate::base::{DeviceInfo, DeviceKind, KernelLimits, Limits, Result};
use crate::untyped::{Backend, Counters, Download, Fence, Object, Queue, Region, RunsPtx, StagingMemory, own};

/// One GPU, with one stream for all work that must stay in order.
pub(crate) struct Gpu {
    pub(crate) context: Arc<Context>,
    info: DeviceInfo,
    limits: Limits,
    pub(crate) copier: Arc<copy::Copier>,
    transfers: Arc<transfers::Transfers>,
    grid_setter: Arc<GridSetter>,
}

impl Gpu {
    pub(crate) fn on(stream: Arc<CudaStream>) -> Result<Self> {
        let context = Context::new(stream)?;
        let name = context.check(context.cudarc().name(), "ask the GPU's name")?;
        let copier = Arc::new(copy::Copier::new(&context));
        Ok(Self {
            info: DeviceInfo::new(ApiKind::Cuda, DeviceKind::Gpu, name),
            limits: context.limits()?,
            transfers: Arc::new(transfers::Transfers::new(&context, &copier)?),
            grid_setter: Arc::default(),
            copier,
            context,
        })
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
        Box::new(queue::GpuQueue::new(&self.context, &self.copier, &self.grid_setter))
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
        self.transfers.download(from)
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn StagingMemory>> {
        self.context.enter()?;
        self.transfers.staging(bytes)
    }

    fn synchronize(&self) -> Result<()> {
        self.context.retired.free_after(|| self.context.synchronize())
    }

    fn fence(&self) -> Result<Box<dyn Fence>> {
        self.context.enter()?;
        let event = self.context.check(self.context.stream.record_event(None), "mark a frame's end")?;
        Ok(Box::new(Recorded(event, self.context.clone())))
    }

    fn free_retired(&self) {
        if self.context.retired.bytes() > 0 {
            self.context.free_retired();
        }
    }

    fn runs_ptx(&self) -> Option<&dyn RunsPtx> {
        Some(self)
    }
}

struct Recorded(CudaEvent, Arc<Context>);

impl Fence for Recorded {
    fn is_done(&self) -> Result<bool> {
        self.1.enter()?;
        self.1.check(self.0.try_is_complete(), "ask whether a frame is done")
    }

    fn wait(&self) -> Result<()> {
        self.1.enter()?;
        self.1.check(self.0.synchronize(), "wait for a frame")?;
        self.1.check_not_lost()
    }
}
