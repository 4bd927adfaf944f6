//! Uploads and read-backs that run beside the frames, each on a stream of its own.
//!
//! The slow hop over the bus goes between pinned memory and a twin of it on the device. Only the fast hop between
//! the twin and the resource is in the frames' stream.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cudarc::driver::{CudaEvent, CudaStream, sys};
use parking_lot::Mutex;

use super::copy::{Copier, Place};
use super::{Context, Memory};
use crate::base::Result;
use crate::untyped::{Download, Region, StagingMemory};

/// Finished read-backs whose memory is kept for the next ones.
const SPARE_DOWNLOADS: usize = 8;

pub(super) struct Overlap {
    context: Arc<Context>,
    copier: Arc<Copier>,
    uploads: Arc<CudaStream>,
    downloads: Arc<CudaStream>,
    spare: Mutex<Vec<Ferry>>,
}

/// Pinned memory with its twin.
struct Ferry {
    pinned: *mut u8,
    bytes: usize,
    twin: Memory,
    /// The end of the last copy over the bus.
    crossed: CudaEvent,
    /// The end of the last copy between the twin and a resource.
    moved: CudaEvent,
}

// SAFETY: the pinned memory belongs to the ferry alone, and any thread may free it.
unsafe impl Send for Ferry {}

impl Overlap {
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
        let (other_twin, other_moved) = (Memory::linear(&self.context, bytes)?, self.context.event(false)?);
        let ferry = Ferry::new(&self.context, bytes)?;
        Ok(Box::new(Upload { ferry, other_twin, other_moved, overlap: self.clone() }))
    }

    pub(super) fn download(self: &Arc<Self>, from: &Region) -> Result<Box<dyn Download>> {
        let (context, bytes) = (&self.context, from.description.bytes());
        let spare = {
            let mut spare = self.spare.lock();
            spare.iter().position(|ferry| ferry.bytes == bytes).map(|index| spare.remove(index))
        };
        let ferry = spare.map_or_else(|| Ferry::new(context, bytes), Ok)?;
        // A read-back that was dropped unread may still be crossing.
        context.check(context.stream.wait(&ferry.crossed), "order a read-back")?;
        // SAFETY: the twin has room, and waits for the frames' stream before it is freed.
        unsafe { self.copier.pack(from, Place::Device(ferry.twin.base())) }?;
        context.check(ferry.moved.record(&context.stream), "order a read-back")?;
        ferry.cross(&self.downloads, ferry.twin.base(), ferry.pinned as sys::CUdeviceptr)?;
        Ok(Box::new(PendingRead { ferry: Some(ferry), overlap: self.clone() }))
    }
}

impl Ferry {
    fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let (twin, crossed, moved) = (Memory::linear(context, bytes)?, context.event(false)?, context.event(false)?);
        let mut pinned = std::ptr::null_mut();
        // SAFETY: the pointer is to a live local, and on success leads to that many bytes.
        unsafe {
            context.call(sys::cuMemHostAlloc(&mut pinned, bytes.max(1), 0), "pin host memory")?;
            pinned.cast::<u8>().write_bytes(0, bytes);
        }
        context.counters.allocations.fetch_add(1, Ordering::Relaxed);
        Ok(Self { pinned: pinned.cast(), bytes, twin, crossed, moved })
    }

    /// Copies between the pinned memory and the twin on `stream`, once the twin is free.
    fn cross(&self, stream: &CudaStream, from: sys::CUdeviceptr, to: sys::CUdeviceptr) -> Result<()> {
        let context = &self.twin.context;
        context.check(stream.wait(&self.moved), "order a transfer")?;
        if self.bytes > 0 {
            // SAFETY: both ends are this ferry's, which waits for `crossed` before it lends or frees either.
            let started = unsafe { sys::cuMemcpyAsync(to, from, self.bytes, stream.cu_stream()) };
            context.call(started, "start a transfer")?;
        }
        context.check(self.crossed.record(stream), "order a transfer")
    }

    /// The pinned memory, once the GPU has left it.
    fn host(&mut self) -> Result<&mut [u8]> {
        self.twin.context.enter()?;
        self.twin.context.check(self.crossed.synchronize(), "wait for a transfer")?;
        // SAFETY: the bytes are initialised, the GPU is done with them, and the next copy needs this borrow to end.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.pinned, self.bytes) })
    }
}

impl Drop for Ferry {
    fn drop(&mut self) {
        let _ = self.crossed.synchronize();
        // SAFETY: the GPU is done with it, or lost.
        let _ = unsafe { sys::cuMemFreeHost(self.pinned.cast()) };
    }
}

struct Upload {
    /// First, since its drop waits for the crossings to both twins.
    ferry: Ferry,
    /// Takes turns with the ferry's, so that the bus need not wait until the frames' stream has emptied the last one.
    other_twin: Memory,
    other_moved: CudaEvent,
    overlap: Arc<Overlap>,
}

impl StagingMemory for Upload {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        self.ferry.host()
    }

    fn upload(&mut self, to: &Region) -> Result<()> {
        std::mem::swap(&mut self.ferry.twin, &mut self.other_twin);
        std::mem::swap(&mut self.ferry.moved, &mut self.other_moved);
        let (Overlap { context, copier, uploads, .. }, ferry) = (&*self.overlap, &self.ferry);
        context.enter()?;
        ferry.cross(uploads, ferry.pinned as sys::CUdeviceptr, ferry.twin.base())?;
        context.check(context.stream.wait(&ferry.crossed), "order an upload")?;
        // SAFETY: the core checked that the sizes agree, and the twin waits for the frames' stream before it is freed.
        unsafe { copier.unpack(Place::Device(ferry.twin.base()), to) }?;
        context.check(ferry.moved.record(&context.stream), "order an upload")
    }
}

struct PendingRead {
    /// `None` only while it is dropped.
    ferry: Option<Ferry>,
    overlap: Arc<Overlap>,
}

impl Download for PendingRead {
    fn is_ready(&mut self) -> Result<bool> {
        let context = &self.overlap.context;
        context.enter()?;
        self.ferry.as_ref().map_or(Ok(true), |ferry| context.check(ferry.crossed.try_is_complete(), "poll a read-back"))
    }

    fn finish(mut self: Box<Self>, bytes: &mut [u8]) -> Result<()> {
        self.ferry.as_mut().map_or(Ok(()), |ferry| ferry.host().map(|host| bytes.copy_from_slice(host)))
    }
}

impl Drop for PendingRead {
    fn drop(&mut self) {
        let mut spare = self.overlap.spare.lock();
        if spare.len() == SPARE_DOWNLOADS {
            spare.remove(0);
        }
        spare.extend(self.ferry.take());
    }
}
