//! Host memory that the device can copy from and to.
//!
//! It stays mapped, so it is allocated through Vulkan itself: wgpu would map it anew for every transfer, and puts
//! what the host writes in uncached memory.

use std::ptr::NonNull;

use ash::vk;

use super::gpu::{Gpu, SubmissionId, driver_error};
use super::memory::Buffer;
use crate::base::Result;

pub(super) struct HostBuffer {
    pub(super) buffer: Buffer,
    start: NonNull<u8>,
    /// The device's last use of it.
    pub(super) busy_until: SubmissionId,
}

// SAFETY: the mapping belongs to this value alone, and is valid on every thread.
unsafe impl Send for HostBuffer {}

impl HostBuffer {
    pub(super) fn new(gpu: &Gpu, length: u64) -> Result<Self> {
        use vk::MemoryPropertyFlags as Kind;
        let coherent = Kind::HOST_VISIBLE | Kind::HOST_COHERENT;
        let (buffer, memory, _) =
            Buffer::dedicated(gpu, "spg host memory", length, &[coherent | Kind::HOST_CACHED, coherent], None)?;
        // SAFETY: the memory is visible to the host and not yet mapped. It is unmapped when `buffer` frees it.
        let start =
            unsafe { gpu.hal().raw_device().map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) };
        let start = start.and_then(|start| NonNull::new(start.cast::<u8>()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED));
        let start = start.map_err(driver_error)?;
        // SAFETY: the mapping is at least this long.
        unsafe { start.write_bytes(0, length as usize) };
        Ok(Self { buffer, start, busy_until: None })
    }

    /// Waits until the device is done with it.
    pub(super) fn bytes(&mut self, gpu: &Gpu) -> Result<&mut [u8]> {
        if self.busy_until.is_some() {
            gpu.wait(self.busy_until)?;
            self.busy_until = None;
        }
        // SAFETY: the mapping is this long and initialised, and whoever submits work on it sets `busy_until`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.buffer.length as usize) })
    }
}

/// Host buffers that are kept for the next transfers.
#[derive(Default)]
pub(super) struct HostPool {
    /// Oldest first, with the submission that used each last.
    idle: Vec<(HostBuffer, u64)>,
    /// The number of the latest submission.
    pub(super) now: u64,
}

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
        match self.idle.iter().position(fits) {
            Some(oldest)
                if self.idle.iter().filter(|it| fits(it)).count() >= Self::IN_FLIGHT
                    || gpu.is_done(self.idle[oldest].0.busy_until)? =>
            {
                return Ok(self.idle.remove(oldest).0);
            }
            // All at once, so that whether a later frame allocates does not depend on the device's pace.
            None if size == Self::SMALLEST => {
                for _ in 1..Self::IN_FLIGHT {
                    self.idle.push((HostBuffer::new(gpu, size)?, 0));
                }
            }
            _ => {}
        }
        HostBuffer::new(gpu, size)
    }

    pub(super) fn give_back(&mut self, buffer: HostBuffer) {
        self.idle.push((buffer, self.now));
        let bytes = |pool: &Self| pool.idle.iter().map(|(idle, _)| idle.buffer.length).sum::<u64>();
        while self.idle.len() > Self::MOST_BUFFERS || (self.idle.len() > 1 && bytes(self) > Self::MOST_BYTES) {
            self.idle.remove(0);
        }
    }

    pub(super) fn drop_unused_since(&mut self, submission: u64) {
        self.idle.retain(|(idle, used)| *used >= submission || idle.buffer.length == Self::SMALLEST);
    }
}
