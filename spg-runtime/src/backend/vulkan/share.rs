//! Memory and semaphores that another API on the same GPU can import.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::Arc;

use ash::{khr, vk};

use super::gpu::{Gpu, driver_error};
use super::memory::Buffer;
use super::transfer::{Bytes, Place};
use crate::base::Result;
use crate::untyped::Region;

impl Gpu {
    /// What tells this GPU from all others, if the device was opened with the extensions for sharing.
    pub(crate) fn shareable_uuid(&self) -> Option<[u8; 16]> {
        let hal = self.hal();
        let mut id = vk::PhysicalDeviceIDProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut id);
        // SAFETY: the physical device is this instance's.
        unsafe {
            hal.shared_instance()
                .raw_instance()
                .get_physical_device_properties2(hal.raw_physical_device(), &mut properties)
        };
        let needed = [khr::external_memory_fd::NAME, khr::external_semaphore_fd::NAME];
        needed.iter().all(|name| hal.enabled_device_extensions().contains(name)).then_some(id.device_uuid)
    }
}

/// Device memory with an allocation of its own.
pub(crate) struct SharedBuffer(Buffer);

impl SharedBuffer {
    /// Also gives a handle to the allocation, and the allocation's size. The GPU must be shareable.
    pub(crate) fn new(gpu: &Gpu, length: usize) -> Result<(Self, OwnedFd, u64)> {
        let kind = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        let (buffer, memory, size) =
            Buffer::dedicated(gpu, length as u64, &[vk::MemoryPropertyFlags::DEVICE_LOCAL], Some(kind))?;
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
    gpu: Arc<Gpu>,
}

impl Timeline {
    /// The GPU must be shareable.
    pub(crate) fn new(gpu: &Arc<Gpu>) -> Result<(Self, OwnedFd)> {
        let (hal, kind) = (gpu.hal(), vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD);
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(kind);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline).push_next(&mut export);
        // SAFETY: Vulkan 1.2 has timeline semaphores, and wgpu turns them on.
        let raw = unsafe { hal.raw_device().create_semaphore(&info, None) }.map_err(driver_error)?;
        let timeline = Self { raw, gpu: gpu.clone() };
        let functions = khr::external_semaphore_fd::Device::new(hal.shared_instance().raw_instance(), hal.raw_device());
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(raw).handle_type(kind);
        // SAFETY: the semaphore was made for export, and the new descriptor is ours.
        Ok((timeline, unsafe { OwnedFd::from_raw_fd(functions.get_semaphore_fd(&info).map_err(driver_error)?) }))
    }

    /// Submits a copy between a region and the start of `shared`, to run once the count is `after` and then raise it
    /// by one.
    pub(crate) fn copy(&self, region: &Region, shared: &SharedBuffer, direction: Direction, after: u64) -> Result<()> {
        let (ours, shared) =
            (Place::from(region), Place::Bytes(Bytes::front(&shared.0, region.description.bytes() as u64)));
        let (from, to) = if direction == Direction::In { (shared, ours) } else { (ours, shared) };
        self.gpu.record_after(self.raw, after, |recording| recording.copy(from, to))?;
        // By itself, since wgpu adds it to whichever submission comes next, and the caller may share the queue.
        let queue = self.gpu.hal_queue();
        queue.add_signal_semaphore(self.raw, Some(after + 1));
        let signalled = self.gpu.guard(|| Ok(self.gpu.queue.submit([])));
        queue.remove_signal_semaphore(self.raw);
        signalled.map(drop)
    }

    /// Raises the count by one from the host, in place of a partner that never will.
    pub(crate) fn nudge(&self) {
        let hal = self.gpu.hal();
        // SAFETY: the semaphore is this device's. Errors mean that the device is lost, which ends every wait.
        unsafe {
            if let Ok(count) = hal.raw_device().get_semaphore_counter_value(self.raw) {
                let info = vk::SemaphoreSignalInfo::default().semaphore(self.raw).value(count + 1);
                let _ = hal.raw_device().signal_semaphore(&info);
            }
        }
    }

    /// Waits for all that the device has been given.
    pub(crate) fn drain(&self) {
        // A fault is kept for the device's next call.
        let _ = self.gpu.wait(self.gpu.ticket());
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: its owner drains the device first, so no submission refers to it.
        unsafe { self.gpu.hal().raw_device().destroy_semaphore(self.raw, None) };
    }
}
