//! Launches whose extent is a count on the device.

use std::sync::atomic::Ordering;

use wgpu::BufferUsages;

use super::bind::{Group, KeyPart, Resource};
use super::grid::MOST_GROUPS;
use super::memory::{Memory, plain_buffer};
use super::pipeline::{BuiltinShader, buffer_type};
use super::recording::{Grid, Recording};
use crate::base::{Error, Result};
use crate::untyped::DeviceCount;

const IMMEDIATE_WORDS: usize = 6;
const GRID_BYTES: u64 = 12;

impl Recording<'_> {
    /// Has the device work out how much of `capacity` the next dispatch runs.
    pub(super) fn counted_grid(&mut self, count: &DeviceCount, capacity @ [x, y, z]: [u32; 3]) -> Result<Grid> {
        if capacity.iter().any(|&side| side > MOST_GROUPS) {
            let message =
                format!("a counted grid of {x}×{y}×{z} blocks is over Vulkan's limit of {MOST_GROUPS} a side");
            return Err(Error::limit(message).with_help("use larger blocks, or a smaller capacity"));
        }
        let Memory::Buffer(buffer) = count.region.memory() else { unreachable!("a count is in a storage buffer") };
        let gpu = self.gpu;
        let (shader, grid) = self.state.grid_setter.get_or_insert_with(|| {
            gpu.counters.allocations.fetch_add(1, Ordering::Relaxed);
            let target = buffer_type(wgpu::BufferBindingType::Storage { read_only: false });
            let shader = BuiltinShader::new(gpu, wgpu::include_wgsl!("count.wgsl"), target, 4 * IMMEDIATE_WORDS as u32);
            (shader, plain_buffer(gpu, "spg counted grid", GRID_BYTES, BufferUsages::STORAGE | BufferUsages::INDIRECT))
        });

        let place = count.region.offset as u64;
        let before = place % u64::from(gpu.limits.min_storage_buffer_offset_alignment);
        let (offset, size) = (place - before, before + 4);
        let key = [KeyPart(shader.identity.id, 0, 0), KeyPart(buffer.identity.id, offset, size)];
        let group = self.state.groups.find(&key, self.state.submissions, || {
            let ends =
                [Resource::Buffer(buffer.raw.clone(), offset, size), Resource::Buffer(grid.clone(), 0, GRID_BYTES)];
            Ok(Group::new(gpu, shader.pipeline.clone(), &ends, Vec::new()))
        })?;
        let immediates: [u32; IMMEDIATE_WORDS] = [before as u32 / 4, count.largest, count.per_block, x, y, z];
        self.commands.dispatch(group, bytemuck::cast_slice(&immediates), Grid::Known([1; 3]));
        Ok(Grid::OnDevice(grid.clone()))
    }
}
