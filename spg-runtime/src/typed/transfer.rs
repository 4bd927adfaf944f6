//! Transfers that overlap frames.

use std::marker::PhantomData;

use super::api::Api;
use crate::base::backing::{Storage, describe};
use crate::base::{Element, Error, Result, decode_all};
use crate::untyped::{AnyResource, Download, RawDevice, StagingMemory};

/// Pinned host memory that the caller fills in place, and that the device reads at full speed while it works.
///
/// Use two in turn to fill one while the other is being uploaded.
pub struct Staging<T, A> {
    memory: Box<dyn StagingMemory>,
    length: usize,
    device: RawDevice,
    types: PhantomData<(T, A)>,
}

impl<T: Element + bytemuck::Pod, A: Api> Staging<T, A> {
    pub(crate) fn new(device: &RawDevice, length: usize) -> Result<Self> {
        let description = describe::<T, Storage>(length);
        device.check(&description)?;
        if size_of::<T>() != T::TYPE.size() || length == 0 {
            return Err(Error::invalid(format!(
                "staging needs at least one element with no padding, but got a {description}"
            )));
        }
        Ok(Self {
            memory: device.with_room(|| device.backend().staging(description.bytes()))?,
            length,
            device: device.clone(),
            types: PhantomData,
        })
    }

    /// The elements, to be filled. Waits until the last upload has read them.
    pub fn elements_mut(&mut self) -> Result<&mut [T]> {
        bytemuck::try_cast_slice_mut(self.memory.bytes()?)
            .map_err(|error| Error::invalid(format!("staging of `{}`: {error}", T::TYPE)))
    }
}

impl<T: Element, A> Staging<T, A> {
    pub(crate) fn bytes(&self) -> usize {
        self.length * T::TYPE.size()
    }

    pub(crate) fn upload(&mut self, to: &AnyResource) -> Result<()> {
        if *to.device() != self.device {
            return Err(Error::invalid("the staging memory belongs to another device")
                .with_help("make it on the resource's own"));
        }
        to.check_length(self.bytes())?;
        to.write_staged(&mut *self.memory)
    }
}

impl<T, A> std::fmt::Debug for Staging<T, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Staging").field("length", &self.length).finish_non_exhaustive()
    }
}

/// A read that is under way: see [`Resource::read_later`](crate::Resource::read_later).
#[must_use = "call `wait` for the elements"]
pub struct Readback<T> {
    download: Box<dyn Download>,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Element> Readback<T> {
    pub(crate) fn new(download: Box<dyn Download>, length: usize) -> Self {
        Self { download, length, element: PhantomData }
    }

    /// Whether [`wait`](Self::wait) would return without waiting for the device.
    pub fn is_ready(&mut self) -> Result<bool> {
        self.download.is_ready()
    }

    /// Waits for this read alone, and gives the elements, row by row.
    pub fn wait(self) -> Result<Vec<T>> {
        decode_all(self.length, |bytes| self.download.finish(bytes))
    }
}

impl<T> std::fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Readback").field("length", &self.length).finish_non_exhaustive()
    }
}
