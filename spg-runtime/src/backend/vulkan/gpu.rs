//! An open wgpu device, with errors in place of panics.

use std::ops::Deref;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use ash::vk;
use parking_lot::Mutex;
use wgpu::wgt::PollType;
use wgpu::{ErrorFilter, wgc};

use super::features::Capabilities;
use super::ferry::CopyEngine;
use super::recording::{Recording, State};
use super::validation::Validation;
use crate::base::{Error, ErrorKind, Result, unique_id};
use crate::untyped::Counters;

pub(crate) struct Gpu {
    pub(super) state: Mutex<State>,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// Under the two above. wgpu panics when it waits for a lost device, where its core returns an error.
    core: (Arc<wgc::device::Device>, Arc<wgc::device::queue::Queue>),
    pub(super) limits: wgpu::Limits,
    pub(super) capabilities: Capabilities,
    pub(super) copy_engine: Option<CopyEngine>,
    pub(super) counters: Counters,
    /// The ids of dropped memory and kernels, whose bind groups are still cached.
    pub(super) dead: Arc<Mutex<Vec<u64>>>,
    /// Why the device was lost, once it is.
    lost: OnceLock<Error>,
    partners: Mutex<Vec<Weak<dyn Partner>>>,
    /// Last, so that it hears how the rest is destroyed.
    validation: Option<Validation>,
}

/// Another API's device, for whose signals submitted work may be waiting.
pub(crate) trait Partner: Send + Sync {
    /// If it has faulted, gives its next signal for it and says why.
    fn release_if_lost(&self) -> Option<Error>;
}

/// Stands for all work up to some submission. The default stands for none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ticket(Option<u64>);

impl Ticket {
    pub(super) fn is_some(self) -> bool {
        self.0.is_some()
    }
}

/// Names something that bind groups refer to, and has them dropped after it.
pub(super) struct Identity {
    pub(super) id: u64,
    dead: Arc<Mutex<Vec<u64>>>,
}

impl Drop for Identity {
    fn drop(&mut self) {
        self.dead.lock().push(self.id);
    }
}

pub(super) fn check_api_version(version: u32) -> Result<()> {
    if version >= vk::API_VERSION_1_2 {
        return Ok(());
    }
    let minor = vk::api_version_minor(version);
    Err(Error::new(
        ErrorKind::Unavailable,
        format!("its driver has Vulkan 1.{minor}, and spg needs 1.2; update the driver"),
    ))
}

impl Gpu {
    pub(super) fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        is_adopted: bool,
        validation: Option<Validation>,
    ) -> Result<Self> {
        let not_vulkan = || Error::invalid("the wgpu device does not run on Vulkan; open it with `Backends::VULKAN`");
        let core = device.as_core().zip(queue.as_core()).ok_or_else(not_vulkan)?;
        let (capabilities, copy_engine) = {
            // SAFETY: nothing of the device is destroyed through the guard.
            let hal = unsafe { device.as_hal::<wgpu::hal::api::Vulkan>() }.ok_or_else(not_vulkan)?;
            let adopted = is_adopted.then(|| device.features());
            let capabilities =
                Capabilities::query(hal.shared_instance().raw_instance(), hal.raw_physical_device(), adopted);
            (capabilities, if is_adopted { None } else { CopyEngine::of(&hal) })
        };
        check_api_version(capabilities.api_version)?;
        let (counters, dead, lost, partners) = Default::default();
        let state = Mutex::new(State::new(&device));
        Ok(Self {
            state,
            limits: device.limits(),
            device,
            queue,
            core,
            capabilities,
            copy_engine,
            counters,
            dead,
            lost,
            partners,
            validation,
        })
    }

    pub(super) fn hal(&self) -> impl Deref<Target = wgpu::hal::vulkan::Device> {
        // SAFETY: this back end destroys nothing that wgpu owns.
        unsafe { self.device.as_hal::<wgpu::hal::api::Vulkan>() }.expect("`new` checked that it is Vulkan's")
    }

    pub(super) fn hal_queue(&self) -> impl Deref<Target = wgpu::hal::vulkan::Queue> {
        // SAFETY: as in `hal`.
        unsafe { self.queue.as_hal::<wgpu::hal::api::Vulkan>() }.expect("it is of the same device")
    }

    pub(super) fn identity(&self) -> Identity {
        Identity { id: unique_id(), dead: self.dead.clone() }
    }

    /// Runs calls of wgpu, and returns what it would otherwise panic about.
    pub(super) fn guard<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        let [invalid, memory, internal] = [ErrorFilter::Validation, ErrorFilter::OutOfMemory, ErrorFilter::Internal]
            .map(|filter| self.device.push_error_scope(filter));
        let result = calls();
        // Running out of memory leaves an invalid object, whose every use is a second error.
        let [internal, memory, invalid] = [internal, memory, invalid].map(|scope| pollster::block_on(scope.pop()));
        self.check()?;
        match memory.or(internal).or(invalid) {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => Err(out_of_memory()),
            Some(error) => Err(Error::other(format!("wgpu refused it: {}", root_cause(&error)))),
        }
    }

    /// Records work and submits it, after all that was submitted before.
    pub(super) fn record<T>(&self, work: impl FnOnce(&mut Recording<'_>) -> Result<T>) -> Result<T> {
        let mut state = self.state.lock();
        let result = self.guard(|| {
            let mut recording = Recording::new(self, &mut state);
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
        let queue = self.hal_queue();
        let submitted = self.record(|recording| {
            work(recording)?;
            queue.add_wait_semaphore(semaphore, Some(value), vk::PipelineStageFlags::ALL_COMMANDS);
            Ok(())
        });
        queue.remove_wait_semaphore(semaphore);
        submitted
    }

    /// Lets go of what only the caches still hold.
    pub(super) fn release_dead(&self) {
        self.state.lock().drop_dead(self);
    }

    /// The ticket for all work so far.
    pub(super) fn ticket(&self) -> Ticket {
        Ticket(self.core.1.on_submitted_work_done(Box::new(|| ())))
    }

    pub(super) fn wait(&self, ticket: Ticket) -> Result<()> {
        let mut patience = Duration::from_millis(100);
        while !self.poll(ticket, patience)? {
            if self.release_partners() {
                patience = Duration::from_millis(1);
            }
        }
        self.check()
    }

    pub(super) fn is_done(&self, ticket: Ticket) -> Result<bool> {
        let is_done = self.poll(ticket, Duration::ZERO)?;
        if !is_done {
            self.release_partners();
        }
        self.check().map(|()| is_done)
    }

    pub(crate) fn add_partner(&self, partner: Weak<dyn Partner>) {
        let mut partners = self.partners.lock();
        partners.retain(|known| known.strong_count() > 0);
        partners.push(partner);
    }

    /// Whether a partner has faulted, which would otherwise leave the queue waiting for ever.
    fn release_partners(&self) -> bool {
        let partners: Vec<_> = self.partners.lock().iter().filter_map(Weak::upgrade).collect();
        let mut faults: Vec<_> = partners.iter().filter_map(|partner| partner.release_if_lost()).collect();
        faults.pop().map(|fault| self.lost.get_or_init(|| fault.context("Vulkan was waiting for CUDA"))).is_some()
    }

    fn poll(&self, Ticket(index): Ticket, timeout: Duration) -> Result<bool> {
        let timeout = Some(timeout);
        let kind = if index.is_some() { PollType::Wait { submission_index: index, timeout } } else { PollType::Poll };
        match self.core.0.poll(kind) {
            Ok(_) => Ok(true),
            Err(wgc::device::WaitIdleError::Timeout) => Ok(false),
            Err(error) => Err(self.lost.get_or_init(|| lost(&root_cause(&error))).clone()),
        }
    }

    fn check(&self) -> Result<()> {
        if !self.core.0.is_valid() {
            self.lost.get_or_init(|| lost("it faulted, or was destroyed"));
        }
        if let Some(error) = self.lost.get() {
            return Err(error.clone());
        }
        self.validation.as_ref().map_or(Ok(()), Validation::check)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Replays are not wgpu's to keep alive. An error means that the device has stopped anyway.
        let _ = self.wait(self.ticket());
    }
}

fn lost(cause: &str) -> Error {
    let message = format!(
        "the Vulkan device is lost ({cause}); a shader may have run too long, so check its loops, and open the device again"
    );
    Error::new(ErrorKind::DeviceLost, message)
}

fn out_of_memory() -> Error {
    Error::new(ErrorKind::OutOfMemory, "the device is out of memory; drop other resources, or use smaller ones")
}

/// The error for a call of Vulkan itself.
pub(super) fn driver_error(error: vk::Result) -> Error {
    match error {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => out_of_memory(),
        vk::Result::ERROR_DEVICE_LOST => lost("it faulted"),
        other => Error::other(format!("the Vulkan driver failed: {other}")),
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
