//! Keeping a GPU's work in order with other libraries' streams.
//!
//! spg works in the legacy default stream, as torch and CuPy do unless told otherwise, so the usual case needs no
//! events. Any other stream is joined to it before and after each frame.

use std::sync::Arc;

use parking_lot::Mutex;
use spg::interop::cudarc_0_19::cudarc::driver::{CudaEvent, CudaStream, DriverError, sys};
use spg::interop::cudarc_0_19::{address, adopt_stream, stream};
use spg::named::AnyResource;
use spg::{Buffer, Cuda, Device, Error, ErrorKind, Result};
use spg_abi::{Description, Dtype, Scalar};

use super::keeper::Keeper;

/// A `CUstream` that a library says is its current one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stream(pub(crate) usize);

pub(crate) struct Gpu {
    pub(crate) index: usize,
    pub(crate) keeper: Arc<Keeper>,
    stream: Arc<CudaStream>,
    device: Device<Cuda>,
    event: Mutex<CudaEvent>,
}

/// Puts the thread's context back when dropped, since that is what torch calls its current device.
pub(crate) struct FormerContext(usize);

impl Stream {
    /// DLPack and the driver call the legacy default stream 1, and libraries 0.
    pub(crate) fn is_ours(self) -> bool {
        self.0 <= 1
    }

    fn raw(self) -> sys::CUstream {
        std::ptr::without_provenance_mut(self.0)
    }
}

impl Gpu {
    /// Replaces a GPU's device by one that works in the default stream.
    pub(crate) fn on_default_stream(device: &mut Device<Cuda>) -> Result<Self> {
        let context = stream(device)?.context().clone();
        let stream = context.default_stream();
        *device = adopt_stream(&stream)?;
        let device = device.clone();
        let event = Mutex::new(context.new_event(None).map_err(failed)?);
        Ok(Self { index: context.ordinal(), keeper: Keeper::new(stream.clone()), stream, device, event })
    }

    /// An array's memory as a buffer. The caller gives the array to the keeper once it has submitted.
    #[inline]
    pub(crate) fn view(&self, address: usize, description: &Description) -> Result<AnyResource> {
        // SAFETY: the address is an array's, which its frame holds until the keeper does.
        unsafe { spg::raw::borrow_address(self.device.raw(), address, description.element, description.shape) }
    }

    /// Where a buffer of its device lies.
    pub(crate) fn address(buffer: &AnyResource) -> Result<usize> {
        let bytes = buffer.view(0, Dtype::of(Scalar::Uchar).into(), buffer.description().bytes().into())?;
        Ok(address(&Buffer::<u8, Cuda>::try_from(bytes)?)? as usize)
    }

    /// What restores the thread's context, if it has another.
    #[inline]
    pub(crate) fn former_context(&self) -> Option<FormerContext> {
        let mut current = std::ptr::null_mut();
        // SAFETY: the pointer is to a live local.
        unsafe { sys::cuCtxGetCurrent(&mut current) }.result().ok()?;
        let is_other = !current.is_null() && current != self.stream.context().cu_ctx();
        is_other.then(|| FormerContext(current.addr()))
    }

    /// Has our later work wait for what `other` has now.
    pub(crate) fn follow(&self, other: Stream) -> Result<()> {
        let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        self.stream.context().bind_to_thread().map_err(failed)?;
        // SAFETY: the stream is a library's current one, and the pointer is to a live local.
        unsafe { sys::cuStreamIsCapturing(other.raw(), &mut status) }.result().map_err(failed)?;
        if status != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE {
            let error = Error::new(ErrorKind::Unsupported, "the current stream is being captured into a CUDA graph");
            return Err(error.with_help("launch outside the capture; `spg.graph` replays launches by itself"));
        }
        self.join(other.raw(), self.stream.cu_stream())
    }

    /// Has the later work of `other` wait for what we have now.
    pub(crate) fn lead(&self, other: Stream) -> Result<()> {
        self.stream.context().bind_to_thread().map_err(failed)?;
        self.join(self.stream.cu_stream(), other.raw())
    }

    fn join(&self, first: sys::CUstream, then: sys::CUstream) -> Result<()> {
        let event = self.event.lock();
        // SAFETY: the event is ours, and the streams are ours or a library's current one.
        unsafe {
            sys::cuEventRecord(event.cu_event(), first).result().map_err(failed)?;
            sys::cuStreamWaitEvent(then, event.cu_event(), 0).result().map_err(failed)
        }
    }
}

impl Drop for FormerContext {
    fn drop(&mut self) {
        // SAFETY: it was current a moment ago.
        _ = unsafe { sys::cuCtxSetCurrent(std::ptr::without_provenance_mut(self.0)) };
    }
}

fn failed(error: DriverError) -> Error {
    Error::other(format!("the CUDA driver could not order two streams: {error}"))
}
