//! A CUDA library's work at its place in a frame.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop, sys};
use spg_abi::ApiKind;

use super::share::{array_of, gpu};
use crate::backend::cuda::{self, StreamWork};
use crate::base::backing::{Backing, Storage};
use crate::base::{Element, Result, TextureSize};
use crate::typed::foreign::{Lends, Loan};
use crate::typed::{Buffer, Cuda, Frame, Uses};
use crate::untyped::{Access, AnyResource, ForeignWork};

/// Has `work` queue a library's calls at this place in the frame. It is called while the frame is submitted.
///
/// It gets a stream, and each resource of `uses`: a buffer as a [`Memory`], and a texture as its `CUarray`. The stream
/// is the same on each call for one device, so a library's handle can be bound to it once. The work cuts a replayed
/// frame in two, which [`record_capturable`] does not.
pub fn record<L: Loan>(
    cx: &mut Frame<Cuda>,
    uses: impl Uses<Handles, Cuda, Loan = L>,
    work: impl for<'a> FnMut(&Arc<CudaStream>, L::Lent<'a>) -> Result<()> + Send + 'static,
) -> Result<()> {
    record_as(false, cx, uses, work)
}

/// As [`record`], for work that becomes a part of a replayed frame's CUDA graph.
///
/// It is first run as it is, so that a library can set itself up, and in later frames it is captured. It is called in
/// every frame, so its values may change. If it turns out to allocate or wait in the stream, it is called a second
/// time, and from then on runs as `record`'s does.
///
/// # Safety
///
/// What it queues runs after it has returned. So any memory that this touches, other than that of `uses`, must stay
/// valid until the frame is done: copy nothing to or from a local on the host.
pub unsafe fn record_capturable<L: Loan>(
    cx: &mut Frame<Cuda>,
    uses: impl Uses<Handles, Cuda, Loan = L>,
    work: impl for<'a> FnMut(&Arc<CudaStream>, L::Lent<'a>) -> Result<()> + Send + 'static,
) -> Result<()> {
    record_as(true, cx, uses, work)
}

fn record_as<L: Loan>(
    is_capturable: bool,
    cx: &mut Frame<Cuda>,
    uses: impl Uses<Handles, Cuda, Loan = L>,
    mut work: impl for<'a> FnMut(&Arc<CudaStream>, L::Lent<'a>) -> Result<()> + Send + 'static,
) -> Result<()> {
    gpu(cx.raw().device(ApiKind::Cuda)?)?;
    cx.foreign(uses, |mut loan| {
        let queue = Box::new(move |stream: &Arc<CudaStream>| work(stream, loan.lend()?));
        ForeignWork::Native(Box::new(StreamWork { is_capturable, queue }))
    })
}

/// As [`address`](super::address), inside a frame: for a table of pointers that its later kernels follow.
///
/// Keep the buffer until they are recorded, or the pool may give its memory out again.
pub fn address_for_kernels<T: Element>(cx: &mut Frame<Cuda>, buffer: &Buffer<T, Cuda>) -> Result<sys::CUdeviceptr> {
    gpu(buffer.raw().device())?;
    cx.raw().hold(buffer.raw(), Access::Write).map(|region| cuda::Memory::address(&region))
}

/// A buffer as [`record`] lends it. cudarc and its libraries take it wherever they take a slice.
#[derive(Debug)]
pub struct Memory<T> {
    address: sys::CUdeviceptr,
    length: usize,
    stream: Arc<CudaStream>,
    element: PhantomData<T>,
}

impl<T> Memory<T> {
    /// The address of its first element.
    pub fn address(&self) -> sys::CUdeviceptr {
        self.address
    }
}

impl<T: Pod> DeviceSlice<T> for Memory<T> {
    fn len(&self) -> usize {
        self.length
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }
}

impl<T: Pod> DevicePtr<T> for Memory<T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        assert!(*stream == *self.stream, "the memory is in order only with the stream that the work was given");
        (self.address, SyncOnDrop::Record(None))
    }
}

impl<T: Pod> DevicePtrMut<T> for Memory<T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        self.device_ptr(stream)
    }
}

/// Lends resources as the driver knows them.
pub enum Handles {}

pub struct Linear<T, const WRITES: bool>(Memory<T>);

/// An array's handle, as a number, which can be sent.
pub struct Array(usize);

impl<T: Element, const WRITES: bool> Lends<T, Storage, WRITES> for Handles
where
    Linear<T, WRITES>: Loan,
{
    type Loan = Linear<T, WRITES>;

    fn loan(buffer: &AnyResource) -> Result<Self::Loan> {
        let stream = gpu(buffer.device())?.context.foreign_stream()?.clone();
        buffer.device().make(buffer.region())?;
        let (address, length) = (cuda::Memory::address(buffer.region()), buffer.description().count());
        Ok(Linear(Memory { address, length, stream, element: PhantomData }))
    }
}

impl<T, B: Backing<Size: TextureSize>, const WRITES: bool> Lends<T, B, WRITES> for Handles {
    type Loan = Array;

    fn loan(texture: &AnyResource) -> Result<Array> {
        array_of(texture).map(|array| Array(array.expose_provenance()))
    }
}

impl<T: Element> Loan for Linear<T, false> {
    type Lent<'a> = &'a Memory<T>;

    fn lend(&mut self) -> Result<&Memory<T>> {
        Ok(&self.0)
    }
}

impl<T: Element> Loan for Linear<T, true> {
    type Lent<'a> = &'a mut Memory<T>;

    fn lend(&mut self) -> Result<&mut Memory<T>> {
        Ok(&mut self.0)
    }
}

impl Loan for Array {
    type Lent<'a> = sys::CUarray;

    fn lend(&mut self) -> Result<sys::CUarray> {
        Ok(std::ptr::with_exposed_provenance_mut(self.0))
    }
}
