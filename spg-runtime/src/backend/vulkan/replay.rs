//! Runs a frame that repeats from a command buffer that was recorded once.
//!
//! wgpu checks and tracks every dispatch anew, which is most of the cost of a frame of small nodes. The second time
//! that a frame has just the same dispatches, they are recorded directly. From then on wgpu is only told which
//! resources the frame uses and how, so it still orders the frame against other work and keeps the resources alive.
//! The first run went through wgpu, so it has nothing left to zero.

#![allow(clippy::mutable_key_type, reason = "wgpu hashes its handles by identity")]

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ash::{khr, vk};
use spg_abi::{Address, Filter, Sampling};
use wgpu::hal::api::Vulkan as Hal;
use wgpu::wgt::{BufferTransition, TextureTransition};
use wgpu::{BufferUses, CommandEncoder, TextureUses};

use super::bind::{Dispatches, Resource};
use super::gpu::Gpu;
use super::pipeline::{Twin, descriptor_type, writes};

/// Enough for a few graphs whose histories rotate.
const MOST_FRAMES: usize = 64;

pub(super) struct Replays {
    frames: Vec<Frame>,
    recorder: Recorder,
}

#[derive(Default)]
struct Frame {
    dispatches: Dispatches,
    /// The state that each resource must be in, once `commands` has these dispatches.
    states: Option<States>,
    commands: vk::CommandBuffer,
    twins: Vec<Arc<Twin>>,
    /// The submission that had it last.
    used: u64,
}

#[derive(Default)]
struct States {
    buffers: Vec<(wgpu::Buffer, BufferUses)>,
    textures: Vec<(wgpu::Texture, TextureUses)>,
}

struct Recorder {
    pool: vk::CommandPool,
    samplers: HashMap<Sampling, vk::Sampler>,
    push: khr::push_descriptor::Device,
    functions: ash::Device,
    _device: wgpu::Device,
}

impl Replays {
    /// `None` on a device that cannot push descriptors, as one that the caller opened cannot.
    pub(super) fn new(device: &wgpu::Device) -> Option<Self> {
        // SAFETY: nothing of the device is destroyed through the guard.
        let hal = unsafe { device.as_hal::<Hal>() }?;
        hal.enabled_device_extensions().contains(&khr::push_descriptor::NAME).then_some(())?;
        let functions = hal.raw_device().clone();
        let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        // SAFETY: the queue family is the device's own.
        let pool =
            unsafe { functions.create_command_pool(&pool.queue_family_index(hal.queue_family_index()), None) }.ok()?;
        let push = khr::push_descriptor::Device::new(hal.shared_instance().raw_instance(), &functions);
        let recorder = Recorder { pool, samplers: HashMap::new(), push, functions, _device: device.clone() };
        Some(Self { frames: Vec::new(), recorder })
    }

    /// Readies the resources in `before` and gives the encoder that runs the dispatches, if they have run before.
    /// The device is done with the submissions up to `finished`.
    pub(super) fn encode(
        &mut self,
        gpu: &Gpu,
        dispatches: &Dispatches,
        before: &mut CommandEncoder,
        now: u64,
        finished: u64,
    ) -> Option<CommandEncoder> {
        let Some(frame) = self.frames.iter_mut().find(|frame| frame.dispatches == *dispatches) else {
            self.remember(gpu, dispatches, now, finished);
            return None;
        };
        frame.used = now;
        if frame.states.is_none() {
            frame.states = self.recorder.record(gpu, frame);
        }
        let States { buffers, textures } = frame.states.as_ref()?;
        before.transition_resources(
            buffers.iter().map(|&(ref buffer, state)| BufferTransition { buffer, state }),
            textures.iter().map(|&(ref texture, state)| TextureTransition { texture, selector: None, state }),
        );
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        // SAFETY: the commands were recorded for simultaneous use, and `before` holds all that they refer to but the
        // twins and samplers, which stay until the device is done.
        unsafe {
            let functions = &self.recorder.functions;
            encoder.as_hal_mut::<Hal, _, _>(|raw| {
                raw.map(|raw| functions.cmd_execute_commands(raw.raw_handle(), &[frame.commands]))
            })?;
        }
        Some(encoder)
    }

    /// Lets go of every bind group and resource.
    pub(super) fn forget(&mut self) {
        for frame in &mut self.frames {
            frame.dispatches.clear();
            frame.states = None;
        }
    }

    fn remember(&mut self, gpu: &Gpu, dispatches: &Dispatches, now: u64, finished: u64) {
        // The twins are made now, so that no later frame makes anything.
        if !dispatches.iter().all(|(group, ..)| group.pipeline.twin(gpu).is_some()) {
            return;
        }
        let is_full = self.frames.len() == MOST_FRAMES;
        let idle =
            self.frames.iter_mut().filter(|frame| frame.used <= finished && (is_full || frame.dispatches.is_empty()));
        match idle.min_by_key(|frame| frame.used) {
            Some(frame) => (frame.dispatches, frame.states, frame.used) = (dispatches.clone(), None, now),
            None if is_full => {}
            None => self.frames.push(Frame { dispatches: dispatches.clone(), used: now, ..Frame::default() }),
        }
    }
}

impl States {
    /// A resource that any dispatch writes is writable throughout, so that no barrier within the frame changes it.
    fn of(dispatches: &Dispatches) -> Self {
        let (mut buffers, mut textures) = (HashMap::new(), HashMap::new());
        for (resource, ty) in dispatches.iter().flat_map(|(group, ..)| group.bindings()) {
            match resource {
                Resource::Buffer(buffer, ..) => *buffers.entry(buffer).or_default() |= writes(ty),
                Resource::Image(view) => *textures.entry(view.texture()).or_default() |= writes(ty),
                Resource::Sampler(_) => {}
            }
        }
        let buffer = |(buffer, is_written): (&wgpu::Buffer, bool)| match is_written {
            true => (buffer.clone(), BufferUses::STORAGE_READ_WRITE),
            false if buffer.usage().contains(wgpu::BufferUsages::STORAGE) => {
                (buffer.clone(), BufferUses::STORAGE_READ_ONLY)
            }
            false => (buffer.clone(), BufferUses::UNIFORM),
        };
        let texture = |(texture, is_written): (&wgpu::Texture, bool)| {
            (texture.clone(), if is_written { TextureUses::STORAGE_READ_WRITE } else { TextureUses::RESOURCE })
        };
        Self {
            buffers: buffers.into_iter().map(buffer).collect(),
            textures: textures.into_iter().map(texture).collect(),
        }
    }
}

impl Recorder {
    /// `None` if memory ran out or the caller has destroyed a resource, which wgpu will report.
    fn record(&mut self, gpu: &Gpu, frame: &mut Frame) -> Option<States> {
        let states = States::of(&frame.dispatches);
        let general: HashSet<_> =
            states.textures.iter().filter(|it| it.1 != TextureUses::RESOURCE).map(|it| &it.0).collect();
        let (device, compute) = (self.functions.clone(), vk::PipelineBindPoint::COMPUTE);
        let mut hazards = Hazards::default();
        // SAFETY: the device is done with what this command buffer held before. Every handle is of this device and
        // alive, and each descriptor has the type that the twin's layout has there.
        unsafe {
            if frame.commands == vk::CommandBuffer::null() {
                let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
                frame.commands =
                    device.allocate_command_buffers(&one.level(vk::CommandBufferLevel::SECONDARY)).ok()?[0];
            }
            let (commands, nothing) = (frame.commands, vk::CommandBufferInheritanceInfo::default());
            device.reset_command_buffer(commands, vk::CommandBufferResetFlags::empty()).ok()?;
            frame.twins.clear();
            let usage = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
            device.begin_command_buffer(commands, &usage.inheritance_info(&nothing)).ok()?;

            for (group, immediates, [x, y, z]) in frame.dispatches.iter() {
                let twin = group.pipeline.twin(gpu)?;
                if !frame.twins.last().is_some_and(|last| Arc::ptr_eq(last, twin)) {
                    device.cmd_bind_pipeline(commands, compute, twin.raw);
                    frame.twins.push(twin.clone());
                }
                let described: Vec<_> =
                    group.bindings().map(|(it, _)| self.describe(it, &general)).collect::<Option<_>>()?;
                let pushed =
                    (0..).zip(&described).zip(&group.pipeline.types).map(|((binding, (buffer, image)), &ty)| {
                        let write =
                            vk::WriteDescriptorSet::default().dst_binding(binding).descriptor_type(descriptor_type(ty));
                        write.buffer_info(std::slice::from_ref(buffer)).image_info(std::slice::from_ref(image))
                    });
                if !described.is_empty() {
                    self.push.cmd_push_descriptor_set(commands, compute, twin.layout, 0, &pushed.collect::<Vec<_>>());
                }
                if !immediates.is_empty() {
                    device.cmd_push_constants(commands, twin.layout, vk::ShaderStageFlags::COMPUTE, 0, immediates);
                }
                if hazards.must_wait(group.bindings()) {
                    let (stage, write) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::AccessFlags::SHADER_WRITE);
                    let all = vk::MemoryBarrier::default()
                        .src_access_mask(write)
                        .dst_access_mask(write | vk::AccessFlags::SHADER_READ);
                    device.cmd_pipeline_barrier(commands, stage, stage, vk::DependencyFlags::empty(), &[all], &[], &[]);
                }
                device.cmd_dispatch(commands, x, y, z);
            }
            device.end_command_buffer(commands).ok()?;
        }
        Some(states)
    }

    /// A descriptor's contents. Its type says which half is read.
    fn describe(
        &mut self,
        resource: &Resource,
        general: &HashSet<&wgpu::Texture>,
    ) -> Option<(vk::DescriptorBufferInfo, vk::DescriptorImageInfo)> {
        let (mut buffer, mut image) = (vk::DescriptorBufferInfo::default(), vk::DescriptorImageInfo::default());
        // SAFETY: wgpu's handles are not destroyed here, and the sampler's settings are valid on every device.
        unsafe {
            match *resource {
                Resource::Buffer(ref whole, offset, range) => {
                    buffer = vk::DescriptorBufferInfo { buffer: whole.as_hal::<Hal>()?.raw_handle(), offset, range };
                }
                Resource::Image(ref view) => {
                    image.image_view = view.as_hal::<Hal>()?.raw_handle();
                    image.image_layout = match general.contains(view.texture()) {
                        true => vk::ImageLayout::GENERAL,
                        false => vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
                    };
                }
                Resource::Sampler(sampling) => {
                    if !self.samplers.contains_key(&sampling) {
                        self.samplers.insert(sampling, self.functions.create_sampler(&sampler(sampling), None).ok()?);
                    }
                    image.sampler = self.samplers[&sampling];
                }
            }
        }
        Some((buffer, image))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // SAFETY: the device waits for all its work before it drops its replays.
        unsafe {
            self.functions.destroy_command_pool(self.pool, None);
            self.samplers.values().for_each(|&sampler| self.functions.destroy_sampler(sampler, None));
        }
    }
}

/// What the dispatches since the last barrier have used, and whether they wrote it.
#[derive(Default)]
struct Hazards<'a>(HashMap<(Option<&'a wgpu::Buffer>, Option<&'a wgpu::Texture>), bool>);

impl<'a> Hazards<'a> {
    /// Adds a dispatch, and says whether a barrier must come before it.
    fn must_wait(&mut self, bindings: impl Iterator<Item = (&'a Resource, wgpu::BindingType)>) -> bool {
        let access = |(resource, ty): (&'a Resource, _)| match resource {
            Resource::Buffer(buffer, ..) => ((Some(buffer), None), writes(ty)),
            Resource::Image(view) => ((None, Some(view.texture())), writes(ty)),
            Resource::Sampler(_) => ((None, None), false),
        };
        let accesses: Vec<_> = bindings.map(access).collect();
        let must_wait = accesses.iter().any(|(what, writes)| self.0.get(what).is_some_and(|wrote| wrote | writes));
        if must_wait {
            self.0.clear();
        }
        accesses.into_iter().for_each(|(what, writes)| *self.0.entry(what).or_default() |= writes);
        must_wait
    }
}

/// The sampler that `bind::sampler` asks wgpu for.
fn sampler(sampling: Sampling) -> vk::SamplerCreateInfo<'static> {
    let filter = if sampling.filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let address = match sampling.address {
        Address::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        Address::Wrap => vk::SamplerAddressMode::REPEAT,
        Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        _ => vk::SamplerAddressMode::CLAMP_TO_EDGE,
    };
    let filtered = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
    let addressed = filtered.address_mode_u(address).address_mode_v(address).address_mode_w(address);
    addressed.border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
}
