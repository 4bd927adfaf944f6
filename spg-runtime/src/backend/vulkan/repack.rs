//! Copies by shader, which are those that wgpu has no command for: at odd addresses, and with gaps between rows or texels.

use super::bind::{Group, KeyPart, Resource};
use super::memory::padded;
use super::pipeline::{BuiltinShader, buffer_type};
use super::place::Bytes;
use super::recording::{Grid, Recording};
use crate::base::{Error, Result};

/// As in the shader.
const THREADS: u64 = 256;
const IMMEDIATE_WORDS: usize = 9;
pub(super) const IMMEDIATE_BYTES: u32 = 4 * IMMEDIATE_WORDS as u32;

/// The part of a buffer that one dispatch binds.
struct Window {
    offset: u64,
    size: u64,
    /// The shader's `Layout`.
    layout: [u32; 4],
}

impl Window {
    fn new(bytes: Bytes<'_>, first: u64, count: u64, alignment: u64) -> Self {
        let place = |index: u64| bytes.offset + index / bytes.run * bytes.stride + index % bytes.run;
        let offset = place(first) / alignment * alignment;
        let layout = [place(first) - offset, first % bytes.run, bytes.run, bytes.stride].map(|it| it as u32);
        Self { offset, size: padded(place(first + count - 1) + 1 - offset), layout }
    }
}

impl Recording<'_> {
    pub(super) fn repack(&mut self, from: Bytes<'_>, to: Bytes<'_>) -> Result<()> {
        let gpu = self.gpu;
        // A quarter, so that a window still fits with the rows that it cuts at either end.
        let span = gpu.limits.max_storage_buffer_binding_size.min(u32::MAX.into()) / 4;
        if from.stride.max(to.stride) > span {
            return Err(Error::limit(format!("a pitch of over {span} bytes is too wide for this device to copy")));
        }
        let step = (span / from.stride * from.run).min(span / to.stride * to.run);
        for first in (0..to.length).step_by(step as usize) {
            let count = step.min(to.length - first);
            let alignment = gpu.limits.min_storage_buffer_offset_alignment.into();
            let ends = [from, to].map(|bytes| (bytes.buffer, Window::new(bytes, first, count, alignment)));

            let repacker = self.state.repacker.get_or_insert_with(|| {
                let target = buffer_type(wgpu::BufferBindingType::Storage { read_only: false });
                BuiltinShader::new(gpu, wgpu::include_wgsl!("repack.wgsl"), target, IMMEDIATE_BYTES)
            });
            let parts = ends.each_ref().map(|(buffer, window)| KeyPart(buffer.identity.id, window.offset, window.size));
            let key = [KeyPart(repacker.identity.id, 0, 0), parts[0], parts[1]];
            let group = self.state.groups.find(&key, self.state.submissions, || {
                let resources = ends
                    .each_ref()
                    .map(|(buffer, window)| Resource::Buffer(buffer.raw.clone(), window.offset, window.size));
                Ok(Group::new(gpu, repacker.pipeline.clone(), &resources, Vec::new()))
            })?;

            let mut immediates = [count as u32; IMMEDIATE_WORDS];
            immediates[..8].copy_from_slice([ends[0].1.layout, ends[1].1.layout].as_flattened());
            let groups = (ends[1].1.size / 4).div_ceil(THREADS) as u32;
            let across = groups.min(gpu.limits.max_compute_workgroups_per_dimension);
            self.commands.dispatch(
                group,
                bytemuck::cast_slice(&immediates),
                Grid::Known([across, groups.div_ceil(across), 1]),
            );
        }
        Ok(())
    }
}
