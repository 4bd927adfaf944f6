//! An open device: it makes resources and runs frames.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use spg_abi::Shape;

use super::api::{Api, Vulkan};
use super::fence::Fence;
use super::frame::Frame;
use super::resource::{Buffer, Resource, TypedBuffer};
use super::transfer::Staging;
#[cfg(feature = "cuda")]
use crate::backend::simulator::{Simulator, SimulatorOptions};
use crate::base::backing::{Backing, describe};
use crate::base::{DeviceChoice, DeviceInfo, Element, Proofs, Result, Texel, TextureSize};
use crate::plan::Recorder;
use crate::untyped::RawDevice;

/// An open [`Cuda`](crate::Cuda) or [`Vulkan`] device. Clones share it, and its resources keep it open.
///
/// All its work runs in the order of submission, a whole frame at a time, from any number of threads. The resources
/// that it makes start as zeros.
pub struct Device<A> {
    raw: RawDevice,
    /// Kept between calls of `run`, so that they allocate nothing.
    recorder: Arc<Mutex<Recorder>>,
    api: PhantomData<A>,
}

impl<A: Api> Device<A> {
    /// Opens a GPU if there is one, and otherwise the CPU: [`DeviceChoice::Auto`].
    pub fn new() -> Result<Self> {
        Self::open(DeviceChoice::Auto)
    }

    /// Opens the chosen device.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        RawDevice::open(A::KIND, choice).map(Self::wrap)
    }

    /// What it is.
    pub fn info(&self) -> &DeviceInfo {
        self.raw.info()
    }

    /// Records one frame and submits it, without waiting for the device. If `record` fails, nothing is submitted.
    ///
    /// Inside another frame it is submitted first, and so fails if it shares with that frame anything that either writes.
    pub fn run<R>(&self, record: impl FnOnce(&mut Frame<A>) -> Result<R>) -> Result<R> {
        // A call from another thread, or from inside this one, must not wait for the frame that is being recorded.
        let (mut kept, mut passing) = (self.recorder.try_lock(), None);
        let recorder = kept.as_deref_mut().unwrap_or_else(|| &mut **passing.insert(Box::new(Recorder::on(&self.raw))));
        recorder.begin_frame(false, false);
        let result = catch_unwind(AssertUnwindSafe(|| {
            let recorded = record(Frame::from_raw(recorder));
            recorder.end_frame(recorded)
        }));
        let result = result.inspect_err(|_| recorder.drop_frame());
        if !matches!(result, Ok(Ok(_))) {
            recorder.zero_abandoned();
        }
        let value = result.unwrap_or_else(|panic| resume_unwind(panic))?;
        self.raw.check_guard().map(|()| value)
    }

    /// Sets what it asks of the indexing of later launches, those of graphs included.
    pub fn set_proofs(&self, proofs: Proofs) {
        self.raw.set_proofs(proofs);
    }

    /// Waits for all submitted work, and reports its faults.
    pub fn synchronize(&self) -> Result<()> {
        self.raw.synchronize()
    }

    /// A handle that says when all work submitted so far is done.
    pub fn fence(&self) -> Result<Fence> {
        Fence::after([&self.raw])
    }

    /// Makes a texture, whose rank follows from the type of `size`.
    pub fn image<T: Texel, S: TextureSize>(&self, size: S) -> Result<Resource<T, S::Backing, A>> {
        self.allocate(size)
    }

    /// Makes a texture from its texels, row by row.
    pub fn image_from<T: Texel, S: TextureSize>(&self, size: S, texels: &[T]) -> Result<Resource<T, S::Backing, A>> {
        self.allocate_from(size, texels)
    }

    /// Makes a storage buffer of a length or a [`Shape`].
    pub fn buffer<T: Element>(&self, shape: impl Into<Shape>) -> Result<Buffer<T, A>> {
        self.allocate(shape)
    }

    /// Makes a storage buffer of one axis from its elements.
    pub fn buffer_from<T: Element>(&self, elements: &[T]) -> Result<Buffer<T, A>> {
        self.allocate_from(elements.len(), elements)
    }

    /// Makes a storage buffer of any [`Shape`] from its elements, row by row.
    pub fn shaped_buffer_from<T: Element>(&self, shape: impl Into<Shape>, elements: &[T]) -> Result<Buffer<T, A>> {
        self.allocate_from(shape, elements)
    }

    /// Makes host memory for `length` elements, from which uploads are fastest and overlap other work.
    pub fn staging<T: Element + bytemuck::Pod>(&self, length: usize) -> Result<Staging<T, A>> {
        Staging::new(&self.raw, length)
    }

    /// As [`staging`](Self::staging), filled with elements of any type, such as a kernel's structs.
    pub fn staging_from<T: Element>(&self, elements: &[T]) -> Result<Staging<T, A>> {
        let mut staging = Staging::new(&self.raw, elements.len())?;
        staging.write(elements).map(|()| staging)
    }

    pub(crate) fn wrap(raw: RawDevice) -> Self {
        Self { recorder: Arc::new(Mutex::new(Recorder::on(&raw))), raw, api: PhantomData }
    }

    #[doc(hidden)]
    pub fn from_raw(raw: RawDevice) -> Option<Self> {
        (raw.api() == A::KIND).then(|| Self::wrap(raw))
    }

    #[doc(hidden)]
    pub fn raw(&self) -> &RawDevice {
        &self.raw
    }

    pub(super) fn allocate<T: Element, B: Backing>(&self, size: impl Into<Shape>) -> Result<Resource<T, B, A>> {
        self.raw.allocate(&describe::<T, B>(A::KIND, size)).map(Resource::wrap)
    }

    pub(super) fn allocate_from<T: Element, B: Backing>(
        &self,
        size: impl Into<Shape>,
        data: &[T],
    ) -> Result<Resource<T, B, A>> {
        let mut resource = self.allocate(size)?;
        resource.write(data).map(|()| resource)
    }
}

#[cfg(feature = "cuda")]
impl Device<crate::typed::api::Cuda> {
    /// Opens a new simulator, whether or not there is a GPU.
    pub fn simulator(options: SimulatorOptions) -> Self {
        Self::wrap(RawDevice::from_backend(Arc::new(Simulator::new(options))))
    }

    /// Sets whether later frames are fused and widened, and their branches run side by side. The results are the same.
    ///
    /// A device starts as `SPG_FUSE` says. A simulator that looks for NaNs never fuses.
    pub fn set_fusion(&self, fusion: crate::base::Fusion) {
        self.raw.set_fusion(fusion);
    }

    /// Has later frames check the accesses that are not proved, as `SPG_GUARD=1` does from the start.
    ///
    /// A bad one is skipped, and a read gives zero. The next run, read or wait fails with its line and thread, once.
    pub fn set_guard(&self, is_on: bool) {
        self.raw.guard().set(is_on);
    }
}

impl Device<Vulkan> {
    /// Makes a typed buffer of a length or a [`Shape`].
    pub fn typed_buffer<T: Texel>(&self, shape: impl Into<Shape>) -> Result<TypedBuffer<T, Vulkan>> {
        self.allocate(shape)
    }

    /// Makes a typed buffer of one axis from its elements.
    pub fn typed_buffer_from<T: Texel>(&self, elements: &[T]) -> Result<TypedBuffer<T, Vulkan>> {
        self.allocate_from(elements.len(), elements)
    }
}

impl<A> Clone for Device<A> {
    fn clone(&self) -> Self {
        Self { raw: self.raw.clone(), recorder: self.recorder.clone(), api: PhantomData }
    }
}

impl<A> std::fmt::Debug for Device<A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.raw.fmt(f)
    }
}
