//! Compute pipelines.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use wgpu::{BindingType, BufferBindingType};

use super::gpu::{Gpu, Identity};

pub(super) struct Pipeline {
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) label: String,
}

impl Pipeline {
    /// The pipeline of a module's `main`, with one set of bindings of these types.
    pub(super) fn new(
        gpu: &Gpu,
        name: &str,
        module: &wgpu::ShaderModule,
        types: impl IntoIterator<Item = BindingType>,
        immediate_bytes: usize,
    ) -> Arc<Self> {
        let (label, visibility) = (Some(name), wgpu::ShaderStages::COMPUTE);
        let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = types.into_iter().zip(0..).map(entry).collect();
        let layout = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let immediate_size = immediate_bytes.next_multiple_of(4) as u32;
        let sets = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size };
        let raw = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&gpu.device.create_pipeline_layout(&sets)),
            module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        gpu.counters.objects.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { raw, layout, label: name.to_owned() })
    }
}

/// A shader of the back end's own.
pub(super) struct BuiltinShader {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) identity: Identity,
}

impl BuiltinShader {
    /// Each reads a buffer at binding 0, and writes `target` at binding 1.
    pub(super) fn new(
        gpu: &Gpu,
        shader: wgpu::ShaderModuleDescriptor<'_>,
        target: BindingType,
        immediates: u32,
    ) -> Self {
        let types = [buffer_type(BufferBindingType::Storage { read_only: true }), target];
        let name = format!("spg {}", shader.label.unwrap_or_default());
        let module = gpu.device.create_shader_module(shader);
        Self { pipeline: Pipeline::new(gpu, &name, &module, types, immediates as usize), identity: gpu.identity() }
    }
}

pub(super) fn buffer_type(ty: BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}
