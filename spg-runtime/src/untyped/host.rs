//! Transfers for devices that gain nothing from pinned memory or from overlap.

use super::backend::{Backend, Download, StagingMemory};
use super::resource::Region;
use crate::base::types::uint4;
use crate::base::{Result, zeroed};

/// A read that was done on the spot.
pub(crate) struct Finished(Vec<u8>);

impl Finished {
    pub(crate) fn read(backend: &(impl Backend + ?Sized), from: &Region) -> Result<Box<dyn Download>> {
        let mut bytes = zeroed(from.description.bytes())?;
        backend.read(from, &mut bytes)?;
        Ok(Box::new(Self(bytes)))
    }
}

impl Download for Finished {
    fn is_ready(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn finish(self: Box<Self>, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.0);
        Ok(())
    }
}

/// Ordinary memory as staging.
pub(crate) struct Pageable {
    aligned: Vec<uint4>,
    bytes: usize,
}

impl Pageable {
    pub(crate) fn allocate(bytes: usize) -> Result<Box<dyn StagingMemory>> {
        Ok(Box::new(Self { aligned: zeroed(bytes.div_ceil(size_of::<uint4>()))?, bytes }))
    }
}

impl StagingMemory for Pageable {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        Ok(&mut bytemuck::cast_slice_mut(&mut self.aligned)[..self.bytes])
    }

    fn upload(&mut self, to: &Region) -> Result<()> {
        to.device().backend().write(to, self.bytes()?)
    }
}
