//! Memory and semaphores that another API on the same GPU can import.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::Arc;

use ash::{khr, vk};

use super::gpu::{Gpu, driver_error, uuid};
use super::memory::Buffer;
use super::place::{Bytes, Place};
use super::submitter::Submitter;
use crate::base::Result;
use crate::untyped::Region;

impl Gpu {
    /// What tells this GPU from all others, if the device was opened with the extensions for sharing.
    pub(crate) fn shareable_uuid(&self) -> Option<[u8; 16]> {
        let hal = self.hal();
        let uuid = uuid(hal.shared_instance().raw_instance(), hal.raw_physical_device());
        let needed = [khr::external_memory_fd::NAME, khr::external_semaphore_fd::NAME];
        needed.iter().all(|name| hal.enabled_device_extensions().contains(name)).then_some(uuid)
    }
}

/// Device memory with an allocation of its own.
pub(crate) struct SharedBuffer(Buffer);

impl SharedBuffer {
    /// Also gives a handle to the allocation, and the allocation's size. The GPU must be shareable.
    pub(crate) fn new(gpu: &Gpu, length: usize) -> Result<(Self, OwnedFd, u64)> {
        let kind = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        let (buffer, memory, size) = Buffer::dedicated(
            gpu,
            "spg hand-over",
            length as u64,
            &[vk::MemoryPropertyFlags::DEVICE_LOCAL],
            Some(kind),
        )?;
        let hal = gpu.hal();
        let functions = khr::external_memory_fd::Device::new(hal.shared_instance().raw_instance(), hal.raw_device());
        let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(kind);
        // SAFETY: the memory was made for export, and the new descriptor is ours.
        let handle = unsafe { OwnedFd::from_raw_fd(functions.get_memory_fd(&info).map_err(driver_error)?) };
        Ok((Self(buffer), handle, size))
    }

    pub(crate) fn length(&self) -> usize {
        self.0.length as usize
    }
}

/// Which way a copy goes, seen from Vulkan.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    In,
    Out,
}

/// A timeline semaphore: a count that only rises, which both APIs can wait for and set.
pub(crate) struct Timeline {
    raw: vk::Semaphore,
    pub(crate) submitter: Arc<Submitter>,
}

impl Timeline {
    /// The GPU must be shareable.
    pub(crate) fn new(submitter: &Arc<Submitter>) -> Result<(Self, OwnedFd)> {
        let (hal, kind) = (submitter.gpu.hal(), vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD);
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(kind);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline).push_next(&mut export);
        // SAFETY: Vulkan 1.2 has timeline semaphores, and wgpu turns them on.
        let raw = unsafe { hal.raw_device().create_semaphore(&info, None) }.map_err(driver_error)?;
        let timeline = Self { raw, submitter: submitter.clone() };
        let functions = khr::external_semaphore_fd::Device::new(hal.shared_instance().raw_instance(), hal.raw_device());
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(raw).handle_type(kind);
        // SAFETY: the semaphore was made for export, and the new descriptor is ours.
        Ok((timeline, unsafe { OwnedFd::from_raw_fd(functions.get_semaphore_fd(&info).map_err(driver_error)?) }))
    }

    /// Submits a copy between a region and the start of `shared`. It waits until `other` counts `after`, and then
    /// raises this one to `count`.
    pub(crate) fn copy(
        &self,
        region: &Region,
        (shared, direction): (&SharedBuffer, Direction),
        (other, after): (&Self, u64),
        count: u64,
    ) -> Result<()> {
        let (ours, shared) =
            (Place::from(region), Place::Bytes(Bytes::front(&shared.0, region.description.bytes() as u64)));
        let (from, to) = if direction == Direction::In { (shared, ours) } else { (ours, shared) };
        self.submitter.record_after(other.raw, after, |recording| recording.copy(from, to))?;
        // By itself, since wgpu adds it to whichever submission comes next, and the caller may share the queue.
        let gpu = &self.submitter.gpu;
        let queue = gpu.hal_queue();
        queue.add_signal_semaphore(self.raw, Some(count));
        let signalled = gpu.guard(|| Ok(gpu.queue.submit([])));
        queue.remove_signal_semaphore(self.raw);
        signalled.map(drop)
    }

    /// `None` if the device is lost.
    pub(crate) fn count(&self) -> Option<u64> {
        // SAFETY: the semaphore is this device's.
        unsafe { self.submitter.gpu.hal().raw_device().get_semaphore_counter_value(self.raw) }.ok()
    }

    /// Raises the count from the host, in place of a device that never will.
    pub(crate) fn release(&self, count: u64) {
        if self.count().is_some_and(|now| now < count) {
            let info = vk::SemaphoreSignalInfo::default().semaphore(self.raw).value(count);
            // SAFETY: the semaphore is this device's, and the value is above its count. An error means that this
            // device is lost too, which ends every wait.
            let _ = unsafe { self.submitter.gpu.hal().raw_device().signal_semaphore(&info) };
        }
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: no submission refers to it any more.
        self.submitter.gpu.retire(move |device| unsafe { device.destroy_semaphore(raw, None) });
    }
}
