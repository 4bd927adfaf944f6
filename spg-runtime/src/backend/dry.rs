//! A device that holds and runs nothing, so that launches can be checked anywhere.

use std::time::Duration;

use spg_abi::{ApiKind, Code, Description, Interface};

use crate::base::{DeviceInfo, DeviceKind, KernelLimits, Limits, Result};
use crate::untyped::{Backend, Batch, Bridge, Counters, Object, Queue, Region};

pub(crate) struct Dry {
    info: DeviceInfo,
    counters: Counters,
}

impl Dry {
    pub(crate) fn new(api: ApiKind) -> Self {
        Self { info: DeviceInfo::new(api, DeviceKind::Simulator, "no device"), counters: Counters::default() }
    }
}

impl Backend for Dry {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> &Limits {
        &Limits::REFERENCE
    }

    fn counters(&self) -> &Counters {
        &self.counters
    }

    fn allocate(&self, _: &Description) -> Result<Object> {
        Ok(Box::new(()))
    }

    fn load_module(&self, _: &Code) -> Result<Object> {
        Ok(Box::new(()))
    }

    fn load_kernel(&self, _: &Object, interface: &Interface) -> Result<(Object, KernelLimits)> {
        Ok((Box::new(()), KernelLimits::reference(interface, 0)))
    }

    fn queue(&self) -> Box<dyn Queue> {
        Box::new(Idle)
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
}

struct Idle;

impl Queue for Idle {
    fn submit(&mut self, _: Batch<'_>) -> Result<()> {
        Ok(())
    }

    fn timings(&mut self, _: &mut dyn FnMut(usize, Duration)) -> Result<()> {
        Ok(())
    }
}

/// Between dry devices there is nothing to carry.
impl Bridge for Dry {
    fn carry(&mut self, _: &Region, _: &Region) -> Result<()> {
        Ok(())
    }
}
