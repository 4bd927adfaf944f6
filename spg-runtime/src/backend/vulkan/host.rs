//! Host memory that the device can copy from and to.
//!
//! It stays mapped, so it is allocated through Vulkan itself: wgpu would map it anew for every transfer, and puts
//! what the host writes in uncached memory.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;

use super::ferry::Ferry;
use super::gpu::{Gpu, Ticket, driver_error};
use super::memory::Buffer;
use super::transfer::{Bytes, Place};
use crate::base::Result;
use crate::untyped::{Download, Region, StagingMemory};

pub(super) struct HostBuffer {
    pub(super) buffer: Buffer,
    start: NonNull<u8>,
    /// The device's last use of it.
    pub(super) busy_until: Ticket,
}

// SAFETY: the mapping belongs to this value alone, and is valid on every thread.
unsafe impl Send for HostBuffer {}

impl HostBuffer {
    fn new(gpu: &Gpu, length: u64) -> Result<Self> {
        use vk::MemoryPropertyFlags as Kind;
        let coherent = Kind::HOST_VISIBLE | Kind::HOST_COHERENT;
        let (buffer, memory, _) = Buffer::dedicated(gpu, length, &[coherent | Kind::HOST_CACHED, coherent], None)?;
        // SAFETY: the memory is visible to the host and not yet mapped. It is unmapped when `buffer` frees it.
        let start =
            unsafe { gpu.hal().raw_device().map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) };
        let start = start.and_then(|start| NonNull::new(start.cast::<u8>()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED));
        let start = start.map_err(driver_error)?;
        // SAFETY: the mapping is at least this long.
        unsafe { start.write_bytes(0, length as usize) };
        Ok(Self { buffer, start, busy_until: Ticket::default() })
    }

    /// Waits until the device is done with it.
    pub(super) fn bytes(&mut self, gpu: &Gpu) -> Result<&mut [u8]> {
        if self.busy_until.is_some() {
            gpu.wait(self.busy_until)?;
            self.busy_until = Ticket::default();
        }
        // SAFETY: the mapping is this long and initialised, and whoever submits work on it sets `busy_until`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.buffer.length as usize) })
    }
}

/// Host buffers that are kept for the next transfers, oldest first, with the submission that used each last.
#[derive(Default)]
pub(super) struct HostPool(Vec<(HostBuffer, u64)>);

impl HostPool {
    const SMALLEST: u64 = 64 << 10;
    /// How many transfers of one size may be under way before the next one waits.
    const IN_FLIGHT: usize = 4;
    const MOST_BUFFERS: usize = 64;
    const MOST_BYTES: u64 = 1 << 30;

    /// A buffer of at least `length` bytes, which may still be busy.
    pub(super) fn take(&mut self, gpu: &Gpu, length: u64) -> Result<HostBuffer> {
        let step = (length.next_power_of_two() / 8).max(Self::SMALLEST);
        let size = length.max(1).next_multiple_of(step).min(gpu.limits.max_buffer_size & !3).max(length);
        let fits = |(idle, _): &(HostBuffer, u64)| (size..2 * size).contains(&idle.buffer.length);
        match self.0.iter().position(fits) {
            Some(oldest)
                if self.0.iter().filter(|it| fits(it)).count() >= Self::IN_FLIGHT
                    || gpu.is_done(self.0[oldest].0.busy_until)? =>
            {
                return Ok(self.0.remove(oldest).0);
            }
            // All at once, so that whether a later frame allocates does not depend on the device's pace.
            None if size == Self::SMALLEST => {
                for _ in 1..Self::IN_FLIGHT {
                    self.0.push((HostBuffer::new(gpu, size)?, 0));
                }
            }
            _ => {}
        }
        HostBuffer::new(gpu, size)
    }

    pub(super) fn give_back(&mut self, buffer: HostBuffer, now: u64) {
        self.0.push((buffer, now));
        let bytes = |pool: &Self| pool.0.iter().map(|(idle, _)| idle.buffer.length).sum::<u64>();
        while self.0.len() > Self::MOST_BUFFERS || (self.0.len() > 1 && bytes(self) > Self::MOST_BYTES) {
            self.0.remove(0);
        }
    }

    pub(super) fn drop_unused_since(&mut self, submission: u64) {
        self.0.retain(|(idle, used)| *used >= submission || idle.buffer.length == Self::SMALLEST);
    }
}

/// A copy to the host that may still be under way.
pub(super) struct ReadBack {
    gpu: Arc<Gpu>,
    /// Only `drop` takes it.
    host: Option<HostBuffer>,
}

impl ReadBack {
    pub(super) fn start(gpu: &Arc<Gpu>, from: Place<'_>) -> Result<Self> {
        let mut host = gpu.record(|recording| {
            let host = recording.state.host.take(gpu, from.length())?;
            recording.copy(from, Place::Bytes(Bytes::front(&host.buffer, from.length())))?;
            let for_host = wgpu::wgt::BufferTransition { buffer: &host.buffer.raw, state: wgpu::BufferUses::MAP_READ };
            recording.encoder().transition_resources([for_host].into_iter(), [].into_iter());
            Ok(host)
        })?;
        host.busy_until = gpu.ticket();
        Ok(Self { gpu: gpu.clone(), host: Some(host) })
    }
}

impl Download for ReadBack {
    fn is_ready(&mut self) -> Result<bool> {
        self.host.as_ref().map_or(Ok(true), |host| self.gpu.is_done(host.busy_until))
    }

    fn finish(mut self: Box<Self>, bytes: &mut [u8]) -> Result<()> {
        if let Some(host) = &mut self.host {
            bytes.copy_from_slice(&host.bytes(&self.gpu)?[..bytes.len()]);
        }
        Ok(())
    }
}

impl Drop for ReadBack {
    fn drop(&mut self) {
        let state = &mut *self.gpu.state.lock();
        if let Some(host) = self.host.take() {
            state.host.give_back(host, state.submissions);
        }
    }
}

/// A host buffer that the caller fills.
pub(super) struct Staging {
    /// First, so that it is dropped before the memory that it reads.
    ferry: Option<Ferry>,
    host: HostBuffer,
    gpu: Arc<Gpu>,
}

impl Staging {
    pub(super) fn new(gpu: &Arc<Gpu>, length: usize) -> Result<Self> {
        let host = HostBuffer::new(gpu, length as u64)?;
        Ok(Self { ferry: Ferry::new(gpu, &host.buffer)?, host, gpu: gpu.clone() })
    }
}

impl StagingMemory for Staging {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        self.ferry.as_ref().map_or(Ok(()), Ferry::wait)?;
        self.host.bytes(&self.gpu)
    }

    fn upload(&mut self, to: &Region) -> Result<()> {
        if let Some(ferry) = &mut self.ferry {
            return ferry.upload(to.into());
        }
        let from = Bytes::front(&self.host.buffer, self.host.buffer.length);
        let submitted = self.gpu.record(|recording| recording.copy(Place::Bytes(from), to.into()));
        self.host.busy_until = self.gpu.ticket();
        submitted
    }
}
