//! The context in which a node records its work.

use std::marker::PhantomData;

use ref_cast::{RefCastCustom, ref_cast_custom};
use spg_abi::Shape;

use super::api::{Api, Cuda, Vulkan};
use super::bind::Runs;
use super::launch::{Count, Covers, Launch};
use super::resource::{Buffer, Resource, TypedBuffer};
use crate::base::backing::{Backing, Holds, describe};
use crate::base::{DeviceInfo, Element, Extent, Result, Texel, TextureSize, encode_all};
use crate::plan::Recorder;
use crate::typed::fields::cuda::Constant;

/// Records the work of one frame, which [`Device::run`](crate::Device::run) or a [`Graph`](crate::Graph) submits.
///
/// The work runs in the order in which it is recorded, and keeps its resources alive until the device is done.
/// Resources made here come from a pool and return to it when dropped. They read as zeros until they are written. A
/// kernel that only writes one is trusted to fill it: [zero](Self::zero) it first if the kernel leaves gaps.
#[derive(RefCastCustom)]
#[repr(transparent)]
pub struct Frame<A> {
    recorder: Recorder,
    api: PhantomData<A>,
}

impl<A: Api> Frame<A> {
    /// Launches a kernel that writes exactly one texture, with a thread for each of its texels.
    #[inline]
    pub fn launch<K: Covers>(&mut self, kernel: K) -> Result<()>
    where
        A: Runs<K::Api>,
    {
        self.recorder.launch_embedded(A::KIND, K::kernel(), None, |arguments| kernel.write(arguments))
    }

    /// Launches a kernel over a count of threads, a size, or an [`Extent`] with a block and shared memory.
    #[inline]
    pub fn launch_over<K: Launch>(&mut self, extent: impl Into<Extent>, kernel: K) -> Result<()>
    where
        A: Runs<K::Api>,
    {
        self.recorder.launch_embedded(A::KIND, K::kernel(), Some(extent.into()), |arguments| kernel.write(arguments))
    }

    /// Launches a kernel over the one number in `count`, as the work before leaves it, with no read-back.
    ///
    /// The count stands for `capacity` along x, up to that much; one below 1 runs nothing. It is rounded up to whole
    /// blocks like any extent, so the kernel still compares its index with the count and the capacity.
    pub fn launch_counted<K: Launch, N: Count>(
        &mut self,
        count: &Buffer<N, A>,
        capacity: impl Into<Extent>,
        kernel: K,
    ) -> Result<()>
    where
        A: Runs<K::Api>,
    {
        let launch = |recorder: &mut Recorder| Self::from_raw(recorder).launch_over(capacity, kernel);
        self.recorder.launch_counted(count.raw(), N::LARGEST, launch)
    }

    /// Takes a texture from the pool. Its rank follows from the type of `size`.
    #[inline]
    pub fn image<T: Texel, S: TextureSize>(&mut self, size: S) -> Result<Resource<T, S::Backing, A>> {
        self.create(size)
    }

    /// Takes a texture from the pool, and fills it with texels, row by row.
    pub fn image_from<T: Texel, S: TextureSize>(
        &mut self,
        size: S,
        texels: &[T],
    ) -> Result<Resource<T, S::Backing, A>> {
        self.create_from(size, texels)
    }

    /// Takes a storage buffer of a length or a [`Shape`] from the pool.
    #[inline]
    pub fn buffer<T: Element>(&mut self, shape: impl Into<Shape>) -> Result<Buffer<T, A>> {
        self.create(shape)
    }

    /// Takes a storage buffer of one axis from the pool, and fills it.
    pub fn buffer_from<T: Element>(&mut self, elements: &[T]) -> Result<Buffer<T, A>> {
        self.create_from(elements.len(), elements)
    }

    /// Takes a storage buffer of any [`Shape`] from the pool, and fills it, row by row.
    pub fn shaped_buffer_from<T: Element>(&mut self, shape: impl Into<Shape>, elements: &[T]) -> Result<Buffer<T, A>> {
        self.create_from(shape, elements)
    }

    /// Sets every element of a resource.
    pub fn fill<T: Element, B: Backing>(&mut self, resource: &mut Resource<T, B, A>, element: T) -> Result<()> {
        self.recorder.fill(resource.raw(), &encode_all(&[element], T::type_on(A::KIND)))
    }

    /// Fills a resource with zeros.
    pub fn zero<T: Element, B: Backing>(&mut self, resource: &mut Resource<T, B, A>) -> Result<()> {
        self.recorder.zero(resource.raw())
    }

    /// Fills a resource from the host, row by row.
    pub fn write<T: Element, B: Backing>(&mut self, resource: &mut Resource<T, B, A>, elements: &[T]) -> Result<()> {
        self.recorder.upload(resource.raw(), &encode_all(elements, T::type_on(A::KIND)))
    }

    /// Submits what has been recorded, waits for the device, and reads a resource. This frame is not replayed.
    pub fn read<T: Element, B: Backing>(&mut self, resource: &Resource<T, B, A>) -> Result<Vec<T>> {
        self.recorder.flush(resource.raw())?;
        resource.read()
    }

    /// Copies on the device between resources of any backings and shapes that have as many elements.
    pub fn copy<T: Element, From: Backing, To: Backing>(
        &mut self,
        from: &Resource<T, From, A>,
        to: &mut Resource<T, To, A>,
    ) -> Result<()> {
        self.recorder.copy(from.raw(), to.raw())
    }

    /// Copies a resource into one from the pool with the same shape and any backing: a texture into a buffer, a
    /// storage buffer into a typed one, and back.
    pub fn convert<T: Element, From: Backing, To: Holds<T>>(
        &mut self,
        from: &Resource<T, From, A>,
    ) -> Result<Resource<T, To, A>> {
        let mut to = self.create(from.shape())?;
        self.copy(from, &mut to).map(|()| to)
    }

    /// The number of frames that this graph has run before this one.
    pub fn index(&self) -> u64 {
        self.recorder.frame()
    }

    /// What its device is.
    pub fn device_info(&self) -> Result<&DeviceInfo> {
        self.recorder.device(A::KIND).map(|device| device.info())
    }

    #[doc(hidden)]
    #[ref_cast_custom]
    pub fn from_raw(recorder: &mut Recorder) -> &mut Self;

    #[doc(hidden)]
    pub fn raw(&mut self) -> &mut Recorder {
        &mut self.recorder
    }

    #[inline]
    pub(super) fn create<T: Element, B: Backing>(&mut self, size: impl Into<Shape>) -> Result<Resource<T, B, A>> {
        self.recorder.create(A::KIND, &describe::<T, B>(A::KIND, size)).map(Resource::wrap)
    }

    pub(super) fn create_from<T: Element, B: Backing>(
        &mut self,
        size: impl Into<Shape>,
        data: &[T],
    ) -> Result<Resource<T, B, A>> {
        let mut resource = self.create(size)?;
        self.write(&mut resource, data).map(|()| resource)
    }
}

impl Frame<Cuda> {
    /// Sets a `__constant__` variable for all later launches of its file's kernels on this device, until it is set again.
    ///
    /// The rest of this frame sees this value, whatever other threads set.
    pub fn set_constant<T: Element>(&mut self, constant: Constant<T>, value: &T) -> Result<()> {
        let module = constant.module.load(self.recorder.device(Cuda::KIND)?)?;
        self.recorder.set_constant(module, constant.symbol.into(), T::TYPE.size(), |bytes| value.encode(bytes))
    }
}

impl Frame<Vulkan> {
    /// Takes a typed buffer of a length or a [`Shape`] from the pool.
    pub fn typed_buffer<T: Texel>(&mut self, shape: impl Into<Shape>) -> Result<TypedBuffer<T, Vulkan>> {
        self.create(shape)
    }

    /// Takes a typed buffer of one axis from the pool, and fills it.
    pub fn typed_buffer_from<T: Texel>(&mut self, elements: &[T]) -> Result<TypedBuffer<T, Vulkan>> {
        self.create_from(elements.len(), elements)
    }
}

impl<A> std::fmt::Debug for Frame<A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Frame").field("index", &self.recorder.frame()).finish_non_exhaustive()
    }
}
