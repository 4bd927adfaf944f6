//! An H100's Vulkan, for the device that only checks.

use std::sync::LazyLock;

use spg_abi::{Backing, Code, Interface};

use super::features::Capabilities;
use super::{admission, format, grid};
use crate::base::{KernelLimits, Limits, Result};
use crate::untyped::{Batch, Command};

/// As wgpu gives them for driver 580. Only those that spg reads are set.
const H100: wgpu::Limits = wgpu::Limits {
    max_texture_dimension_1d: 32_768,
    max_texture_dimension_2d: 32_768,
    max_texture_dimension_3d: 16_384,
    max_texture_array_layers: 2048,
    max_buffer_size: 0xffe0_0000,
    max_storage_buffer_binding_size: i32::MAX as u64,
    min_storage_buffer_offset_alignment: 16,
    max_uniform_buffer_binding_size: 65_536,
    max_immediate_size: 256,
    max_compute_workgroup_storage_size: 49_152,
    max_compute_invocations_per_workgroup: 1024,
    max_compute_workgroup_size_x: 1024,
    max_compute_workgroup_size_y: 1024,
    max_compute_workgroup_size_z: 64,
    max_uniform_buffers_per_shader_stage: 1 << 19,
    max_storage_buffers_per_shader_stage: 1 << 19,
    max_samplers_per_shader_stage: 1 << 19,
    max_sampled_textures_per_shader_stage: 1 << 19,
    max_storage_textures_per_shader_stage: 1 << 19,
    ..wgpu::Limits::defaults()
};

pub(crate) fn limits() -> Limits {
    format::limits(&H100)
}

pub(crate) fn check_kernel(code: &Code, interface: &Interface) -> Result<KernelLimits> {
    static CAPABILITIES: LazyLock<Capabilities> = LazyLock::new(Capabilities::reference);
    admission::shader(code, interface, &H100, &CAPABILITIES)?;
    Ok(admission::kernel_limits(&H100))
}

pub(crate) fn check_batch(batch: Batch<'_>) -> Result<()> {
    for op in batch.ops {
        let Command::Launch(launch) = &op.command else { continue };
        let blame = |error: crate::base::Error| error.in_kernel(&launch.program.interface).in_node(op.node);
        grid::folded(launch).map_err(blame)?;
        for (slot, binding) in launch.program.slots.iter().zip(&batch.bindings[launch.bindings.clone()]) {
            let Some(region) = binding.region.as_deref().filter(|it| it.description.backing == Backing::Storage) else {
                continue;
            };
            let checked = admission::check_view(region, &H100);
            checked.map_err(|error| blame(error.context(format!("parameter `{}`", slot.path))))?;
        }
    }
    Ok(())
}
