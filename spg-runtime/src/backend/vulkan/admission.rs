//! Whether a device can take a shader, and a buffer for it.

use spg_abi::{BlockPlace, Code, Interface};
use spg_spirv::rewrite::{Kind, Shader};

use super::features::Capabilities;
use super::memory::padded;
use crate::base::{Error, KernelLimits, Result};
use crate::untyped::Region;

pub(super) fn shader(
    code: &Code,
    interface: &Interface,
    limits: &wgpu::Limits,
    capabilities: &Capabilities,
) -> Result<Shader> {
    let shader = Shader::new(spirv(code)?, interface, limits.max_immediate_size as usize).map_err(Error::of_shader)?;
    capabilities.check(&shader, interface)?;
    check_limits(&shader, interface, limits, capabilities.watches_loops(&shader))?;
    Ok(shader)
}

pub(super) fn spirv(code: &Code) -> Result<&[u8]> {
    match code {
        Code::Spirv(bytes) => Ok(bytes),
        Code::Cuda { .. } => {
            Err(Error::invalid("CUDA code cannot run on Vulkan").with_help("load it on a CUDA device"))
        }
    }
}

pub(super) fn kernel_limits(limits: &wgpu::Limits) -> KernelLimits {
    KernelLimits { threads: limits.max_compute_invocations_per_workgroup, dynamic_shared_bytes: 0 }
}

/// Checks that a part of a storage buffer can be bound.
pub(super) fn check_view(region: &Region, limits: &wgpu::Limits) -> Result<()> {
    let Region { description, offset, .. } = region;
    let size = region.span().len() as u64;
    let alignment = limits.min_storage_buffer_offset_alignment as usize;
    if size > 0 && !offset.is_multiple_of(alignment) {
        let cause = format!(
            "this device binds a view only from a multiple of {alignment} bytes, but it starts at byte {offset}"
        );
        return Err(Error::invalid(cause).with_help("align it, copy it, or bind the whole buffer and pass an index"));
    }
    let limit = limits.max_storage_buffer_binding_size;
    if padded(size) > limit {
        let cause = format!("a {description} has {size} bytes, over this device's limit of {limit} for one binding");
        return Err(Error::limit(cause).with_help("bind a view of a part at a time"));
    }
    Ok(())
}

fn check_limits(shader: &Shader, interface: &Interface, limits: &wgpu::Limits, watches_loops: bool) -> Result<()> {
    let count = |counted: fn(Kind) -> bool| shader.layout.bindings.iter().filter(|it| counted(it.kind)).count() as u64;
    let [x, y, z] = shader.workgroup.map(u64::from);
    let uniform_buffers = count(|kind| kind == Kind::UniformBuffer) + u64::from(!shader.layout.measured.is_empty());
    let uniforms = interface.blocks.iter().filter(|block| block.place != BlockPlace::PushConstants);
    let largest_block = uniforms.map(|block| block.size as u64).max().unwrap_or(0);
    let storage_buffer_limit = limits.max_storage_buffers_per_shader_stage.saturating_sub(watches_loops.into());
    #[rustfmt::skip]
    let demands = [
        ("threads along x in `numthreads`", x, limits.max_compute_workgroup_size_x.into()),
        ("threads along y in `numthreads`", y, limits.max_compute_workgroup_size_y.into()),
        ("threads along z in `numthreads`", z, limits.max_compute_workgroup_size_z.into()),
        ("threads in `numthreads`", (x * y).saturating_mul(z), limits.max_compute_invocations_per_workgroup.into()),
        ("bytes of `groupshared` memory", shader.shared_bytes, limits.max_compute_workgroup_storage_size.into()),
        ("bytes in one uniform block", largest_block, limits.max_uniform_buffer_binding_size),
        ("uniform blocks", uniform_buffers, limits.max_uniform_buffers_per_shader_stage.into()),
        ("storage buffers", count(|kind| matches!(kind, Kind::StorageBuffer { .. })), storage_buffer_limit.into()),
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
