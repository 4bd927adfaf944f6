//! A compute pipeline, as wgpu holds it and, for replays, as Vulkan does.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use ash::vk;
use wgpu::{BindingType, BufferBindingType};

use super::gpu::Gpu;

/// What every driver that can push descriptors takes in one set.
const PUSHED_DESCRIPTORS: usize = 32;

pub(super) struct Pipeline {
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
    /// The type of each binding of its only set.
    pub(super) types: Vec<BindingType>,
    immediate_bytes: u32,
    /// Empty if wgpu compiled it.
    spirv: Vec<u32>,
    twin: OnceLock<Option<Arc<Twin>>>,
}

/// The same pipeline made directly, since wgpu does not give out its handles. It takes its descriptors by push.
pub(super) struct Twin {
    pub(super) raw: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    set: vk::DescriptorSetLayout,
    functions: ash::Device,
    _device: wgpu::Device,
}

impl Pipeline {
    /// The pipeline of a module's `main`.
    pub(super) fn new(
        gpu: &Gpu,
        module: &wgpu::ShaderModule,
        spirv: Vec<u32>,
        types: Vec<BindingType>,
        immediate_bytes: usize,
    ) -> Arc<Self> {
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entry = |(&ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = types.iter().zip(0..).map(entry).collect();
        let layout =
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let immediate_bytes = immediate_bytes.next_multiple_of(4) as u32;
        let sets = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: immediate_bytes,
        };
        let raw = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&gpu.device.create_pipeline_layout(&sets)),
            module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        gpu.counters.objects.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { raw, layout, types, immediate_bytes, spirv, twin: OnceLock::new() })
    }

    /// Its twin, if it can have one. The device must be able to push descriptors.
    pub(super) fn twin(&self, gpu: &Gpu) -> Option<&Arc<Twin>> {
        let is_possible = !self.spirv.is_empty() && self.types.len() <= PUSHED_DESCRIPTORS;
        self.twin.get_or_init(|| is_possible.then(|| self.make_twin(gpu).ok()).flatten().map(Arc::new)).as_ref()
    }

    fn make_twin(&self, gpu: &Gpu) -> ash::prelude::VkResult<Twin> {
        let (device, stage) = (gpu.hal().raw_device().clone(), vk::ShaderStageFlags::COMPUTE);
        let binding = |(&ty, binding)| {
            let place = vk::DescriptorSetLayoutBinding::default().binding(binding).stage_flags(stage);
            place.descriptor_type(descriptor_type(ty)).descriptor_count(1)
        };
        let bindings: Vec<_> = self.types.iter().zip(0..).map(binding).collect();
        let set =
            vk::DescriptorSetLayoutCreateInfo::default().flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        let range = vk::PushConstantRange { stage_flags: stage, offset: 0, size: self.immediate_bytes };
        let ranges: Vec<_> = Some(range).into_iter().filter(|range| range.size > 0).collect();
        let (raw, layout, empty) = Default::default();
        let mut twin = Twin { raw, layout, set: empty, functions: device.clone(), _device: gpu.device.clone() };
        gpu.counters.objects.fetch_add(1, Ordering::Relaxed);
        // SAFETY: wgpu has made a pipeline of this same code and layout. `twin` destroys what was made if a step fails.
        unsafe {
            twin.set = device.create_descriptor_set_layout(&set.bindings(&bindings), None)?;
            let sets = [twin.set];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
            twin.layout = device.create_pipeline_layout(&layout, None)?;
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&self.spirv), None)?;
            let main = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main");
            let pipeline = vk::ComputePipelineCreateInfo::default().stage(main).layout(twin.layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None);
            device.destroy_shader_module(module, None);
            twin.raw = made.map_err(|(_, error)| error)?[0];
        }
        Ok(twin)
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        // SAFETY: a replay holds its twins until the device is done with it. Null handles are ignored.
        unsafe {
            self.functions.destroy_pipeline(self.raw, None);
            self.functions.destroy_pipeline_layout(self.layout, None);
            self.functions.destroy_descriptor_set_layout(self.set, None);
        }
    }
}

pub(super) fn buffer_type(ty: BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(super) fn descriptor_type(ty: BindingType) -> vk::DescriptorType {
    match ty {
        BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => vk::DescriptorType::UNIFORM_BUFFER,
        BindingType::Buffer { .. } => vk::DescriptorType::STORAGE_BUFFER,
        BindingType::Sampler(_) => vk::DescriptorType::SAMPLER,
        BindingType::StorageTexture { .. } => vk::DescriptorType::STORAGE_IMAGE,
        _ => vk::DescriptorType::SAMPLED_IMAGE,
    }
}

pub(super) fn writes(ty: BindingType) -> bool {
    matches!(
        ty,
        BindingType::StorageTexture { .. }
            | BindingType::Buffer { ty: BufferBindingType::Storage { read_only: false }, .. }
    )
}
