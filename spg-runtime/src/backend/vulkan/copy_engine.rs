//! Uploads through the GPU's copy engine, beside the queue that wgpu uses.
//!
//! In that queue an upload would wait for the frame before it and hold up the one after. So the engine copies staging
//! memory over the bus to one of two device buffers at once, and only the short copy from there waits in the queue.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use wgpu::hal::api::Vulkan as Hal;

use super::bind::{Group, KeyPart, Resource};
use super::gpu::{Gpu, SubmissionId, driver_error};
use super::memory::Buffer;
use super::pipeline::BuiltinShader;
use super::place::{Bytes, Place};
use super::recording::{Grid, Recording};
use super::submitter::Submitter;
use crate::base::Result;

/// A queue that does nothing but copy.
pub(super) struct CopyEngine {
    family: u32,
    queue: Mutex<vk::Queue>,
}

impl CopyEngine {
    pub(super) fn find_family(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Option<u32> {
        // SAFETY: the device belongs to the instance.
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let only_copies = |flags: vk::QueueFlags| flags & !vk::QueueFlags::SPARSE_BINDING == vk::QueueFlags::TRANSFER;
        (0..).zip(families).find_map(|(index, family)| only_copies(family.queue_flags).then_some(index))
    }

    /// Only a device that spg opened has a queue of that family.
    pub(super) fn of(gpu: &Gpu) -> Option<Self> {
        let device = (!gpu.is_adopted).then(|| gpu.hal())?;
        let family = Self::find_family(device.shared_instance().raw_instance(), device.raw_physical_device())?;
        // SAFETY: `open_device` asks for one queue of this family.
        Some(Self { family, queue: Mutex::new(unsafe { device.raw_device().get_device_queue(family, 0) }) })
    }
}

/// Carries one host buffer's contents to the device, again and again.
pub(super) struct Uploader {
    targets: Vec<Target>,
    /// Counts the bus copies that have ended.
    copies_done: vk::Semaphore,
    copies_started: u64,
    pool: vk::CommandPool,
    /// wgpu does not know that the bus copies read it.
    host: wgpu::Buffer,
    engine: Arc<CopyEngine>,
    submitter: Arc<Submitter>,
}

/// A device buffer that the engine copies to.
struct Target {
    buffer: Buffer,
    /// Fills it from the host buffer.
    bus_copy: vk::CommandBuffer,
    /// The last copy out of it.
    busy_until: SubmissionId,
}

impl Uploader {
    /// Below this, a second submission costs more than the overlap saves.
    pub(super) const WORTHWHILE: u64 = 1 << 20;

    pub(super) fn new(submitter: &Arc<Submitter>, engine: &Arc<CopyEngine>, host: &Buffer) -> Result<Self> {
        let gpu = &submitter.gpu;
        let mut uploader = Self {
            targets: Vec::new(),
            copies_done: vk::Semaphore::null(),
            copies_started: 0,
            pool: vk::CommandPool::null(),
            host: host.raw.clone(),
            engine: engine.clone(),
            submitter: submitter.clone(),
        };
        let hal = gpu.hal();
        let device = hal.raw_device();
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let semaphore = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(engine.family);
        // SAFETY: every handle is of this device, and the buffers are equally long.
        // `uploader` destroys what was made if a step fails.
        unsafe {
            uploader.copies_done = device.create_semaphore(&semaphore, None).map_err(driver_error)?;
            uploader.pool = device.create_command_pool(&pool, None).map_err(driver_error)?;
            let two = vk::CommandBufferAllocateInfo::default().command_pool(uploader.pool).command_buffer_count(2);
            for bus_copy in device.allocate_command_buffers(&two).map_err(driver_error)? {
                let (buffer, ..) =
                    Buffer::dedicated(gpu, "spg upload", host.length, &[vk::MemoryPropertyFlags::DEVICE_LOCAL], None)?;
                let all = vk::BufferCopy::default().size(buffer.raw.size());
                device.begin_command_buffer(bus_copy, &Default::default()).map_err(driver_error)?;
                device.cmd_copy_buffer(bus_copy, handle(host), handle(&buffer), &[all]);
                let release = ownership_barrier(&buffer, engine, &hal).src_access_mask(vk::AccessFlags::TRANSFER_WRITE);
                let (after, before) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
                device.cmd_pipeline_barrier(bus_copy, after, before, Default::default(), &[], &[release], &[]);
                device.end_command_buffer(bus_copy).map_err(driver_error)?;
                uploader.targets.push(Target { buffer, bus_copy, busy_until: None });
            }
        }
        Ok(uploader)
    }

    /// Starts a bus copy now, and fills `to` from it after all earlier work.
    pub(super) fn upload(&mut self, to: Place<'_>) -> Result<()> {
        let (gpu, number) = (&self.submitter.gpu, self.copies_started + 1);
        let target = &mut self.targets[number as usize % 2];
        gpu.wait(target.busy_until)?;

        let (commands, semaphores, values) = ([target.bus_copy], [self.copies_done], [number]);
        let mut timeline = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let submit = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&semaphores);
        let engine = &self.engine;
        // SAFETY: the lock keeps the queue to this thread, and the wait above ended the commands' last run.
        unsafe {
            gpu.hal().raw_device().queue_submit(
                *engine.queue.lock(),
                &[submit.push_next(&mut timeline)],
                vk::Fence::null(),
            )
        }
        .map_err(driver_error)?;
        self.copies_started = number;

        let copied = self.submitter.record_after(self.copies_done, number, |recording| {
            let (hal, all) = (gpu.hal(), vk::PipelineStageFlags::ALL_COMMANDS);
            let acquire = ownership_barrier(&target.buffer, engine, &hal).dst_access_mask(vk::AccessFlags::MEMORY_READ);
            let prologue = recording.prologue.insert(gpu.encoder("spg upload"));
            // SAFETY: the barrier matches the bus copy's, and the copy after it keeps the buffer alive.
            unsafe {
                prologue.as_hal_mut::<Hal, _, _>(|encoder| {
                    let commands = encoder?.raw_handle();
                    hal.raw_device().cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[acquire], &[]);
                    Some(())
                });
            }
            recording.copy_uploaded(&target.buffer, to)
        });
        target.busy_until = gpu.last_submission();
        // Nothing in the queue waits for the bus copy if the second copy failed.
        copied.or_else(|error| self.wait().and(Err(error)))
    }

    /// Waits until the host buffer may be written.
    pub(super) fn wait(&self) -> Result<()> {
        if self.copies_started == 0 {
            return Ok(());
        }
        let (semaphores, values) = ([self.copies_done], [self.copies_started]);
        let done = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is this device's, and a submitted bus copy sets that value.
        unsafe { self.submitter.gpu.hal().raw_device().wait_semaphores(&done, u64::MAX) }.map_err(driver_error)
    }
}

impl Drop for Uploader {
    fn drop(&mut self) {
        let (pool, copies_done) = (self.pool, self.copies_done);
        let buffers = (self.host.clone(), std::mem::take(&mut self.targets));
        // SAFETY: each bus copy has ended, since the copy after it has. Null handles are ignored.
        self.submitter.gpu.retire(move |device| unsafe {
            device.destroy_command_pool(pool, None);
            device.destroy_semaphore(copies_done, None);
            drop(buffers);
        });
    }
}

impl Recording<'_> {
    /// Copies a whole buffer. An RGBA8 picture is filled by a shader, since the driver's own copy would queue for the
    /// copy engine behind the next upload.
    fn copy_uploaded(&mut self, from: &Buffer, to: Place<'_>) -> Result<()> {
        let (gpu, format) = (self.gpu, wgpu::TextureFormat::Rgba8Unorm);
        let image = match to {
            Place::Image(image, description)
                if (description.backing, image.format.wgpu) == (spg_abi::Backing::Tex2D, format)
                    && image.raw.usage().contains(wgpu::TextureUsages::STORAGE_BINDING)
                    && from.length <= gpu.limits.max_storage_buffer_binding_size =>
            {
                image
            }
            _ => return self.copy(Place::Bytes(Bytes::front(from, from.length)), to),
        };
        let shader = self.state.image_upload_shader.get_or_insert_with(|| {
            let (access, view_dimension) = (wgpu::StorageTextureAccess::WriteOnly, wgpu::TextureViewDimension::D2);
            let target = wgpu::BindingType::StorageTexture { access, format, view_dimension };
            BuiltinShader::new(gpu, wgpu::include_wgsl!("upload_image.wgsl"), target, 0)
        });
        let key = [&shader.identity, &from.identity, &image.identity].map(|identity| KeyPart(identity.id, 0, 0));
        let group = self.state.groups.find(&key, self.state.submissions, || {
            let resources = [Resource::Buffer(from.raw.clone(), 0, from.length), Resource::Image(image.view.clone())];
            Ok(Group::new(gpu, shader.pipeline.clone(), &resources, Vec::new()))
        })?;
        self.commands.dispatch(
            group,
            &[],
            Grid::Known([image.raw.width().div_ceil(32), image.raw.height().div_ceil(8), 1]),
        );
        Ok(())
    }
}

fn handle(buffer: &Buffer) -> vk::Buffer {
    // SAFETY: the handle is not destroyed, and no caller can reach this buffer to destroy it.
    unsafe { buffer.raw.as_hal::<Hal>().expect("it is Vulkan's").raw_handle() }
}

/// Passes a device buffer's contents from the copy engine to wgpu's queue. The way back needs no barrier, since each
/// bus copy overwrites it all.
fn ownership_barrier(
    buffer: &Buffer,
    from: &CopyEngine,
    to: &wgpu::hal::vulkan::Device,
) -> vk::BufferMemoryBarrier<'static> {
    let whole = vk::BufferMemoryBarrier::default().buffer(handle(buffer)).size(vk::WHOLE_SIZE);
    whole.src_queue_family_index(from.family).dst_queue_family_index(to.queue_family_index())
}
