//! Transfers that overlap frames.

use std::marker::PhantomData;

use spg_abi::ElementType;

use super::api::Api;
use crate::base::backing::{Storage, describe};
use crate::base::{Element, Error, Result, decode_all, encode_to};
use crate::untyped::{AnyResource, Checked, Download, RawDevice, StagingMemory};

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
    /// The elements, to be filled. Waits until the last upload has read them.
    pub fn elements_mut(&mut self) -> Result<&mut [T]> {
        bytemuck::try_cast_slice_mut(self.memory.bytes()?)
            .map_err(|error| Error::invalid(format!("staging of `{}`: {error}", T::TYPE)))
    }
}

impl<T: Element, A: Api> Staging<T, A> {
    pub(crate) fn new(device: &RawDevice, length: usize) -> Result<Self> {
        let description = describe::<T, Storage>(A::KIND, length);
        device.check(&description)?;
        if description.bytes() == 0 {
            return Err(Error::invalid(format!("staging needs at least one element, but got a {description}")));
        }
        Ok(Self {
            memory: device.with_room(|| device.backend().staging(description.bytes()))?,
            length,
            device: device.clone(),
            types: PhantomData,
        })
    }

    /// Fills it with as many elements of any type, such as a kernel's structs. Waits until the last upload has read it.
    pub fn write(&mut self, elements: &[T]) -> Result<()> {
        if elements.len() != self.length {
            let given = elements.len();
            return Err(Error::invalid(format!(
                "the staging holds {} elements, but the data has {given}",
                self.length
            ))
            .with_help("make one for each length"));
        }
        self.memory.bytes().map(|bytes| encode_to(elements, T::type_on(A::KIND), bytes))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.length * T::type_on(A::KIND).size()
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
    download: Checked<dyn Download>,
    length: usize,
    held: ElementType,
    element: PhantomData<T>,
}

impl<T: Element> Readback<T> {
    pub(crate) fn new(download: Checked<dyn Download>, length: usize, held: ElementType) -> Self {
        Self { download, length, held, element: PhantomData }
    }

    /// Whether [`wait`](Self::wait) would return without waiting for the device.
    pub fn is_ready(&mut self) -> Result<bool> {
        self.download.is_ready()
    }

    /// Waits for this read alone, and gives the elements, row by row.
    pub fn wait(self) -> Result<Vec<T>> {
        decode_all(self.length, self.held, |bytes| self.download.finish(bytes))
    }
}

impl<T> std::fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Readback").field("length", &self.length).finish_non_exhaustive()
    }
}
