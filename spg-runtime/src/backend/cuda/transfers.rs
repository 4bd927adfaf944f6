//! Uploads and read-backs that run beside the frames, each on a stream of its own.
//!
//! The slow hop over the bus goes between pinned memory and a buffer on the device. Only the fast hop between that
//! buffer and the resource is in the frames' stream.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cudarc::driver::{CudaEvent, CudaStream, sys};
use parking_lot::Mutex;

use super::context::Context;
use super::copy::{Copier, Place};
use super::driver::Handle;
use super::memory::Memory;
use crate::base::Result;
use crate::untyped::{Backend, Download, Region, StagingMemory};

/// Finished read-backs whose memory is kept for the next ones.
const SPARE_DOWNLOADS: usize = 8;

pub(super) struct Transfers {
    context: Arc<Context>,
    copier: Arc<Copier>,
    uploads: Arc<CudaStream>,
    downloads: Arc<CudaStream>,
    spare: Mutex<Vec<Pinned>>,
}

/// Pinned memory with its buffer on the device.
struct Pinned {
    host: Handle<u8>,
    bytes: usize,
    buffer: Memory,
    /// The end of the last copy over the bus.
    bus_copy_done: CudaEvent,
    /// The end of the last copy between the buffer and a resource.
    device_copy_done: CudaEvent,
}

impl Transfers {
    pub(super) fn new(context: &Arc<Context>, copier: &Arc<Copier>) -> Result<Self> {
        let stream = || context.check(context.cudarc().new_stream(), "make a stream");
        Ok(Self {
            context: context.clone(),
            copier: copier.clone(),
            uploads: stream()?,
            downloads: stream()?,
            spare: Mutex::default(),
        })
    }

    pub(super) fn staging(self: &Arc<Self>, bytes: usize) -> Result<Box<dyn StagingMemory>> {
        let (other_buffer, other_device_copy_done) =
            (Memory::linear(&self.context, bytes)?, self.context.event(false)?);
        let pinned = Pinned::new(&self.context, bytes)?;
        Ok(Box::new(Upload { pinned, other_buffer, other_device_copy_done, transfers: self.clone() }))
    }

    pub(super) fn download(self: &Arc<Self>, from: &Region) -> Result<Box<dyn Download>> {
        let (context, bytes) = (&self.context, from.description.bytes());
        let spare = {
            let mut spare = self.spare.lock();
            spare.iter().position(|pinned| pinned.bytes == bytes).map(|index| spare.remove(index))
        };
        let pinned = spare.map_or_else(|| Pinned::new(context, bytes), Ok)?;
        // A read-back that was dropped unread may still be on the bus.
        context.check(context.stream.wait(&pinned.bus_copy_done), "order a read-back")?;
        // SAFETY: the buffer has room, and is not freed before the frames' stream is done.
        unsafe { self.copier.pack(from, Place::Device(pinned.buffer.base())) }?;
        context.check(pinned.device_copy_done.record(&context.stream), "order a read-back")?;
        pinned.copy_over_bus(&self.downloads, pinned.buffer.base(), pinned.host.0 as sys::CUdeviceptr)?;
        Ok(Box::new(PendingRead { pinned: Some(pinned), transfers: self.clone() }))
    }
}

impl Pinned {
    fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let (buffer, bus_copy_done, device_copy_done) =
            (Memory::linear(context, bytes)?, context.event(false)?, context.event(false)?);
        let mut pinned = std::ptr::null_mut();
        // SAFETY: the pointer is to a live local, and on success leads to that many bytes.
        unsafe {
            context.call(sys::cuMemHostAlloc(&mut pinned, bytes.max(1), 0), "pin host memory")?;
            pinned.cast::<u8>().write_bytes(0, bytes);
        }
        context.counters.allocations.fetch_add(1, Ordering::Relaxed);
        Ok(Self { host: Handle(pinned.cast()), bytes, buffer, bus_copy_done, device_copy_done })
    }

    /// Copies between the pinned memory and the buffer on `stream`, once the buffer is free.
    fn copy_over_bus(&self, stream: &CudaStream, from: sys::CUdeviceptr, to: sys::CUdeviceptr) -> Result<()> {
        let context = &self.buffer.context;
        context.check(stream.wait(&self.device_copy_done), "order a transfer")?;
        if self.bytes > 0 {
            // SAFETY: both ends are ours, and neither is lent or freed before `bus_copy_done`.
            let started = unsafe { sys::cuMemcpyAsync(to, from, self.bytes, stream.cu_stream()) };
            context.call(started, "start a transfer")?;
        }
        context.check(self.bus_copy_done.record(stream), "order a transfer")
    }

    /// The pinned memory, once the GPU has left it.
    fn host(&mut self) -> Result<&mut [u8]> {
        self.buffer.context.enter()?;
        self.buffer.context.check(self.bus_copy_done.synchronize(), "wait for a transfer")?;
        self.buffer.context.check_not_lost()?;
        // SAFETY: the bytes are initialised, the GPU is done with them, and the next copy needs this borrow to end.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.host.0, self.bytes) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let context = &self.buffer.context;
        // Retired memory waits only for the frames' stream. An error means a lost device, which copies nothing more.
        let _ = context.stream.wait(&self.bus_copy_done);
        // SAFETY: the GPU is done with it.
        self.host.retire(&context.retired, |host| _ = unsafe { sys::cuMemFreeHost(host.cast()) });
    }
}

struct Upload {
    /// First, since its drop puts the copies to both buffers ahead of their freeing.
    pinned: Pinned,
    /// Takes turns with the first, so that the bus need not wait until the frames' stream has emptied the last one.
    other_buffer: Memory,
    other_device_copy_done: CudaEvent,
    transfers: Arc<Transfers>,
}

impl StagingMemory for Upload {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        self.pinned.host()
    }

    fn upload(&mut self, _: &dyn Backend, to: &Region) -> Result<()> {
        std::mem::swap(&mut self.pinned.buffer, &mut self.other_buffer);
        std::mem::swap(&mut self.pinned.device_copy_done, &mut self.other_device_copy_done);
        let (Transfers { context, copier, uploads, .. }, pinned) = (&*self.transfers, &self.pinned);
        context.enter()?;
        pinned.copy_over_bus(uploads, pinned.host.0 as sys::CUdeviceptr, pinned.buffer.base())?;
        context.check(context.stream.wait(&pinned.bus_copy_done), "order an upload")?;
        // SAFETY: the caller checked that the sizes agree, and the buffer is not freed before the frames' stream is done.
        unsafe { copier.unpack(Place::Device(pinned.buffer.base()), to) }?;
        context.check(pinned.device_copy_done.record(&context.stream), "order an upload")
    }
}

struct PendingRead {
    /// `None` only while it is dropped.
    pinned: Option<Pinned>,
    transfers: Arc<Transfers>,
}

impl Download for PendingRead {
    fn is_ready(&mut self) -> Result<bool> {
        let context = &self.transfers.context;
        context.enter()?;
        self.pinned
            .as_ref()
            .map_or(Ok(true), |pinned| context.check(pinned.bus_copy_done.try_is_complete(), "poll a read-back"))
    }

    fn finish(mut self: Box<Self>, bytes: &mut [u8]) -> Result<()> {
        self.pinned.as_mut().map_or(Ok(()), |pinned| pinned.host().map(|host| bytes.copy_from_slice(host)))
    }
}

impl Drop for PendingRead {
    fn drop(&mut self) {
        let mut spare = self.transfers.spare.lock();
        if spare.len() == SPARE_DOWNLOADS {
            spare.remove(0);
        }
        spare.extend(self.pinned.take());
    }
}
