//! A device with what its submissions share.

use ash::vk;
use parking_lot::Mutex;

use super::gpu::Gpu;
use super::host_buffer::HostPool;
use super::recording::{Recording, State};
use crate::base::Result;

pub(crate) struct Submitter {
    /// Held for a whole submission, which may wait for the device.
    state: Mutex<State>,
    /// Locked only for moments, after `state`.
    pub(super) host: Mutex<HostPool>,
    /// Last, since it outlives what was made on it.
    pub(crate) gpu: Gpu,
}

impl Submitter {
    pub(super) fn new(gpu: Gpu) -> Self {
        Self { state: Mutex::default(), host: Mutex::default(), gpu }
    }

    /// Records work and submits it, after all that was submitted before.
    pub(super) fn record<T>(&self, work: impl FnOnce(&mut Recording<'_>) -> Result<T>) -> Result<T> {
        let mut state = self.state.lock();
        let result = self.gpu.guard(|| {
            let mut recording = Recording::new(&self.gpu, &self.host, &mut state);
            let value = work(&mut recording)?;
            recording.submit().map(|()| value)
        });
        if result.is_err() {
            // They may believe in uniforms that were never uploaded, or hold objects that were never made.
            state.forget();
        }
        result
    }

    /// Submits work that starts once a timeline semaphore of this device has reached `value`.
    pub(super) fn record_after(
        &self,
        semaphore: vk::Semaphore,
        value: u64,
        work: impl FnOnce(&mut Recording<'_>) -> Result<()>,
    ) -> Result<()> {
        let queue = self.gpu.hal_queue();
        let submitted = self.record(|recording| {
            work(recording)?;
            queue.add_wait_semaphore(semaphore, Some(value), vk::PipelineStageFlags::ALL_COMMANDS);
            Ok(())
        });
        queue.remove_wait_semaphore(semaphore);
        submitted
    }

    /// Lets go of dropped memory that only cached bind groups still hold, unless a submission is about to.
    pub(super) fn release_dead(&self) {
        if let Some(mut state) = self.state.try_lock() {
            state.groups.drop_dead(&self.gpu.dead);
        }
    }
}
