//! A device that holds and runs nothing, so that launches can be checked anywhere.

use std::ops::Range;
use std::time::Duration;

use spg_abi::{ApiKind, Code, Description, Interface};

#[cfg(feature = "vulkan")]
use super::vulkan::reference;
use crate::base::{DeviceInfo, DeviceKind, KernelLimits, Limits, Result};
use crate::untyped::{Backend, Batch, Bridge, Counters, Object, Original, Queue, Region, RunsPtx, own};

pub(crate) struct Dry {
    info: DeviceInfo,
    limits: Limits,
    counters: Counters,
}

impl Dry {
    pub(crate) fn new(api: ApiKind) -> Self {
        let limits = match api {
            #[cfg(feature = "vulkan")]
            ApiKind::Vulkan => reference::limits(),
            _ => Limits::REFERENCE,
        };
        Self { info: DeviceInfo::new(api, DeviceKind::Simulator, "no device"), limits, counters: Counters::default() }
    }
}

impl Backend for Dry {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn counters(&self) -> &Counters {
        &self.counters
    }

    fn allocate(&self, _: &Description) -> Result<Object> {
        Ok(Box::new(()))
    }

    fn load_module(&self, code: &Code) -> Result<Object> {
        Ok(Box::new(matches!(code, Code::Spirv(_)).then(|| code.clone())))
    }

    fn load_kernel(&self, module: &Object, interface: &Interface) -> Result<(Object, KernelLimits)> {
        let limits = match own::<Option<Code>>(module) {
            #[cfg(feature = "vulkan")]
            Some(spirv) => reference::check_kernel(spirv, interface)?,
            _ => KernelLimits::reference(interface, 0),
        };
        Ok((Box::new(interface.footprints.first().map_or(0, |footprint| footprint.architecture)), limits))
    }

    fn queue(&self) -> Box<dyn Queue> {
        Box::new(DryQueue(self.info.api))
    }

    fn write(&self, _: &Region, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: &Region, bytes: &mut [u8]) -> Result<()> {
        bytes.fill(0);
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn runs_ptx(&self) -> Option<&dyn RunsPtx> {
        (self.info.api == ApiKind::Cuda).then_some(self)
    }
}

/// Kernels are rewritten as for any device, so that a check can report what would be fused.
impl RunsPtx for Dry {
    fn architecture(&self, kernel: &Object) -> Result<u32> {
        Ok(*own(kernel))
    }

    fn variable_address(&self, _: &Object, _: &str) -> Option<u64> {
        Some(0)
    }

    fn load_beside(&self, ptx: String, _: &[Original<'_>]) -> Result<Object> {
        self.load_module(&Code::from_ptx(ptx))
    }

    fn mailbox(&self, description: &Description) -> Result<Object> {
        self.allocate(description)
    }

    fn take_mail(&self, _: &Region) -> Result<Option<Vec<u64>>> {
        Ok(None)
    }
}

struct DryQueue(ApiKind);

impl Queue for DryQueue {
    fn submit(&mut self, batch: Batch<'_>) -> Result<()> {
        match (self.0, batch) {
            #[cfg(feature = "vulkan")]
            (ApiKind::Vulkan, batch) => reference::check_batch(batch),
            _ => Ok(()),
        }
    }

    fn timings(&mut self) -> Result<Vec<(usize, Range<Duration>)>> {
        Ok(Vec::new())
    }
}

/// Between dry devices there is nothing to carry.
impl Bridge for Dry {
    fn carry(&mut self, _: &Region, _: &Region) -> Result<()> {
        Ok(())
    }
}
