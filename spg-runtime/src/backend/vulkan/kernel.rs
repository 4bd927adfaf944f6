//! An entry point, and its pipeline for each choice of formats and samplers.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use spg_abi::{Class, Filter, Interface};
use spg_spirv::rewrite::{Bound, Kind, Shader};
use wgpu::{BindingType, BufferBindingType, TextureFormat, TextureSampleType};

use super::format::view_dimension;
use super::gpu::{Gpu, Identity};
use super::pipeline::{Pipeline, buffer_type};
use crate::base::{Error, Result};

pub(super) struct Kernel {
    pub(super) shader: Shader,
    pub(super) identity: Identity,
    pipelines: Mutex<HashMap<Vec<Choice>, Arc<Pipeline>>>,
}

/// What a pipeline depends on at one binding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Choice {
    pub(super) bound: Bound,
    pub(super) format: Option<TextureFormat>,
}

impl Kernel {
    pub(super) fn load(gpu: &Gpu, code: &[u8], interface: &Interface) -> Result<Self> {
        let shader = Shader::new(code, interface, gpu.limits.max_immediate_size as usize).map_err(refusal)?;
        gpu.capabilities.check_version(shader.version)?;
        shader.capabilities.iter().try_for_each(|&capability| gpu.capabilities.check(capability))?;
        check_limits(&shader, interface, &gpu.limits)?;
        Ok(Self { shader, identity: gpu.identity(), pipelines: Mutex::default() })
    }

    pub(super) fn pipeline(&self, gpu: &Gpu, interface: &Interface, choices: Vec<Choice>) -> Result<Arc<Pipeline>> {
        let mut pipelines = self.pipelines.lock();
        if let Some(found) = pipelines.get(&choices) {
            return Ok(found.clone());
        }
        let shader = &self.shader;
        let bound: Vec<Bound> = choices.iter().map(|choice| choice.bound).collect();
        let words = shader.adapt(&bound).map_err(refusal)?;
        let [x, y, z] = shader.workgroup;
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            label: Some(&interface.name),
            entry_points: vec![wgpu::PassthroughShaderEntryPoint { name: "main".into(), workgroup_size: (x, y, z) }]
                .into(),
            spirv: Some(words.into()),
            ..Default::default()
        };
        let lengths = (!shader.layout.measured.is_empty()).then(|| buffer_type(BufferBindingType::Uniform));
        let types =
            shader.layout.bindings.iter().zip(&choices).map(|(binding, choice)| binding_type(binding.kind, *choice));
        let immediates = shader.layout.push_constants.map_or(0, |block| interface.blocks[block].size);
        let made = gpu.guard(|| {
            // SAFETY: a shader is trusted like linked C. Its structure and capabilities have been checked, and the
            // layout comes from the same list of bindings as the module's own variables.
            let module = unsafe { gpu.device.create_shader_module_passthrough(descriptor) };
            Ok(Pipeline::new(gpu, &interface.name, &module, types.chain(lengths), immediates))
        })?;
        pipelines.insert(choices, made.clone());
        Ok(made)
    }
}

fn binding_type(kind: Kind, choice: Choice) -> BindingType {
    match (kind, choice.bound, choice.format) {
        (Kind::Image { backing, storage, .. }, Bound::Image(texels), Some(format)) => {
            let view_dimension = view_dimension(backing);
            if storage {
                return BindingType::StorageTexture {
                    access: wgpu::StorageTextureAccess::ReadWrite,
                    format,
                    view_dimension,
                };
            }
            let sample_type = match texels.class {
                // wgpu cannot see which sampler goes with it, so this admits every float format and forbids nothing.
                Class::Float => TextureSampleType::Float { filterable: false },
                Class::Signed => TextureSampleType::Sint,
                Class::Unsigned => TextureSampleType::Uint,
            };
            BindingType::Texture { sample_type, view_dimension, multisampled: false }
        }
        (_, Bound::Sampler(sampling), _) => BindingType::Sampler(match sampling.filter {
            Filter::Point => wgpu::SamplerBindingType::NonFiltering,
            Filter::Linear => wgpu::SamplerBindingType::Filtering,
        }),
        (Kind::UniformBuffer, ..) => buffer_type(BufferBindingType::Uniform),
        (_, bound, _) => {
            buffer_type(BufferBindingType::Storage { read_only: bound != Bound::Buffer { writable: true } })
        }
    }
}

fn refusal(error: spg_spirv::Error) -> Error {
    Error::invalid(&error).with_help(error.help()).with_source(error)
}

fn check_limits(shader: &Shader, interface: &Interface, limits: &wgpu::Limits) -> Result<()> {
    let count = |counted: fn(Kind) -> bool| shader.layout.bindings.iter().filter(|it| counted(it.kind)).count() as u64;
    let [x, y, z] = shader.workgroup.map(u64::from);
    let uniform_buffers = count(|kind| kind == Kind::UniformBuffer) + u64::from(!shader.layout.measured.is_empty());
    let uniforms = interface.blocks.iter().filter(|block| block.place != spg_abi::BlockPlace::PushConstants);
    let largest_block = uniforms.map(|block| block.size as u64).max().unwrap_or(0);
    #[rustfmt::skip]
    let demands = [
        ("threads along x in `numthreads`", x, limits.max_compute_workgroup_size_x.into()),
        ("threads along y in `numthreads`", y, limits.max_compute_workgroup_size_y.into()),
        ("threads along z in `numthreads`", z, limits.max_compute_workgroup_size_z.into()),
        ("threads in `numthreads`", (x * y).saturating_mul(z), limits.max_compute_invocations_per_workgroup.into()),
        ("bytes of `groupshared` memory", shader.shared_bytes, limits.max_compute_workgroup_storage_size.into()),
        ("bytes in one uniform block", largest_block, limits.max_uniform_buffer_binding_size),
        ("uniform blocks", uniform_buffers, limits.max_uniform_buffers_per_shader_stage.into()),
        ("storage buffers", count(|kind| matches!(kind, Kind::StorageBuffer { .. })), limits.max_storage_buffers_per_shader_stage.into()),
        ("samplers", count(|kind| kind == Kind::Sampler), limits.max_samplers_per_shader_stage.into()),
        ("read-only textures and typed buffers", count(|kind| matches!(kind, Kind::Image { storage: false, .. })), limits.max_sampled_textures_per_shader_stage.into()),
        ("writable textures and typed buffers", count(|kind| matches!(kind, Kind::Image { storage: true, .. })), limits.max_storage_textures_per_shader_stage.into()),
    ];
    match demands.into_iter().find(|&(_, used, limit)| used > limit) {
        Some((what, used, limit)) => {
            Err(Error::limit(format!("it has {used} {what}, over this device's limit of {limit}"))
                .with_help("use fewer"))
        }
        None => Ok(()),
    }
}
