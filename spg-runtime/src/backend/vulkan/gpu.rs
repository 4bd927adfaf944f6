//! An open wgpu device, with errors in place of panics.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ash::vk;
use parking_lot::Mutex;
use wgpu::wgt::PollType;
use wgpu::{ErrorFilter, wgc};

use super::features::Capabilities;
use super::validation::Validation;
use crate::backend::retire::Retired;
use crate::base::{Error, ErrorKind, Result, unique_id};
use crate::untyped::Counters;

pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// Under the two above. wgpu panics when it waits for a lost device, where its core returns an error.
    core: (Arc<wgc::device::Device>, Arc<wgc::device::queue::Queue>),
    pub(super) limits: wgpu::Limits,
    pub(super) capabilities: Capabilities,
    /// Whether the caller opened it.
    pub(super) is_adopted: bool,
    pub(super) counters: Counters,
    /// The ids of dropped memory and kernels, whose bind groups are still cached.
    pub(super) dead: Arc<Mutex<Vec<u64>>>,
    /// Why the device was lost, once it is.
    lost: OnceLock<Error>,
    /// What was made past wgpu, which retires its own objects itself.
    retired: Retired<SubmissionId>,
    /// Last, so that it hears how the rest is destroyed.
    validation: Option<Validation>,
}

/// Stands for all work up to some submission. `None` stands for none.
pub(super) type SubmissionId = Option<u64>;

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
    Err(Error::new(ErrorKind::Unavailable, format!("its driver has Vulkan 1.{minor}, and spg needs 1.2"))
        .with_help("update the driver"))
}

/// What tells a GPU from all others, in every API.
pub(super) fn uuid(instance: &ash::Instance, physical: vk::PhysicalDevice) -> [u8; 16] {
    let mut id = vk::PhysicalDeviceIDProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut id);
    // SAFETY: every caller passes a physical device of this instance.
    unsafe { instance.get_physical_device_properties2(physical, &mut properties) };
    id.device_uuid
}

impl Gpu {
    pub(super) fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        is_adopted: bool,
        validation: Option<Validation>,
    ) -> Result<Self> {
        let not_vulkan =
            || Error::invalid("the wgpu device does not run on Vulkan").with_help("open it with `Backends::VULKAN`");
        let core = device.as_core().zip(queue.as_core()).ok_or_else(not_vulkan)?;
        let capabilities = {
            // SAFETY: nothing of the device is destroyed through the guard.
            let hal = unsafe { device.as_hal::<wgpu::hal::api::Vulkan>() }.ok_or_else(not_vulkan)?;
            let adopted = is_adopted.then(|| device.features());
            Capabilities::query(hal.shared_instance().raw_instance(), hal.raw_physical_device(), adopted)
        };
        check_api_version(capabilities.api_version)?;
        Ok(Self {
            limits: device.limits(),
            device,
            queue,
            core,
            capabilities,
            is_adopted,
            counters: Counters::default(),
            dead: Arc::default(),
            lost: OnceLock::new(),
            retired: Retired::new(),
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
            Some(error) => Err(Error::other(format!("wgpu refused it: {}", root_cause(&error))).with_source(error)),
        }
    }

    pub(super) fn encoder(&self, label: &str) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) })
    }

    /// Has `destroy` called once the device has finished all that it has now.
    pub(super) fn retire(&self, destroy: impl FnOnce(&ash::Device) + Send + 'static) {
        let device = self.hal().raw_device().clone();
        self.retired.push(0, move || destroy(&device));
    }

    pub(super) fn free_retired(&self) {
        if self.retired.bytes() > 0 {
            let is_done = |submission| self.poll(submission, Some(Duration::ZERO)).unwrap_or(true);
            self.retired.collect(
                |fence| is_done(fence.copied().unwrap_or_else(|| self.last_submission())),
                || Some(self.last_submission()),
            );
        }
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        self.retired.free_after(|| self.wait(self.last_submission()))
    }

    /// Stands for all work so far.
    pub(super) fn last_submission(&self) -> SubmissionId {
        self.core.1.on_submitted_work_done(Box::new(|| ()))
    }

    pub(super) fn wait(&self, submission: SubmissionId) -> Result<()> {
        self.poll(submission, None)?;
        self.check()
    }

    pub(super) fn is_done(&self, submission: SubmissionId) -> Result<bool> {
        let is_done = self.poll(submission, Some(Duration::ZERO))?;
        self.check().map(|()| is_done)
    }

    /// Why the device is lost, if it is. It waits a moment, since NVIDIA's driver gives no fault to a mere poll.
    pub(crate) fn loss(&self) -> Option<Error> {
        let _ = self.poll(self.last_submission(), Some(Duration::from_millis(20))).and_then(|_| self.check());
        self.lost.get().cloned()
    }

    /// Fails every later call, since what the device computes from here on means nothing.
    pub(crate) fn lose(&self, cause: Error) {
        self.lost.get_or_init(|| cause);
    }

    fn poll(&self, index: SubmissionId, timeout: Option<Duration>) -> Result<bool> {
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
        // An error means that the device has stopped anyway.
        let _ = self.wait(self.last_submission());
        self.retired.collect(|_| true, || None);
    }
}

fn lost(cause: &str) -> Error {
    Error::new(ErrorKind::DeviceLost, format!("the Vulkan device is lost ({cause})"))
        .with_help("a shader may have run too long, so check its loops, and open the device again")
}

fn out_of_memory() -> Error {
    Error::new(ErrorKind::OutOfMemory, "the device is out of memory")
        .with_help("drop other resources, or use smaller ones")
}

/// The error for a call of Vulkan itself.
pub(super) fn driver_error(error: vk::Result) -> Error {
    match error {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => out_of_memory(),
        vk::Result::ERROR_DEVICE_LOST => lost("it faulted"),
        other => Error::other(format!("the Vulkan driver failed: {other}")).with_source(other),
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
