//! Copies by shader, mostly those that wgpu has no command for: at odd addresses, and with gaps between rows or texels.

use std::sync::Arc;

use super::bind::{Group, KeyPart, Resource};
use super::gpu::{Gpu, Identity};
use super::memory::{Buffer, padded};
use super::pipeline::{Pipeline, buffer_type};
use super::recording::Recording;
use super::transfer::{Bytes, Place};
use crate::base::{Error, Result};

/// As in the shader.
const THREADS: u64 = 256;
const IMMEDIATE_WORDS: usize = 9;
pub(super) const IMMEDIATE_BYTES: u32 = 4 * IMMEDIATE_WORDS as u32;

/// A shader of the back end's own.
pub(super) struct Helper {
    pipeline: Arc<Pipeline>,
    identity: Identity,
}

impl Helper {
    /// Each reads a buffer at binding 0, and writes `target` at binding 1.
    fn new(
        gpu: &Gpu,
        shader: wgpu::ShaderModuleDescriptor<'_>,
        target: wgpu::BindingType,
        immediate_bytes: u32,
    ) -> Self {
        let types = vec![buffer_type(wgpu::BufferBindingType::Storage { read_only: true }), target];
        let module = gpu.device.create_shader_module(shader);
        Self {
            pipeline: Pipeline::new(gpu, &module, Vec::new(), types, immediate_bytes as usize),
            identity: gpu.identity(),
        }
    }
}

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
    /// Copies a whole buffer. An RGBA8 picture is filled by a shader, since the driver's own copy would queue for the
    /// copy engine behind the next upload.
    pub(super) fn unload(&mut self, from: &Buffer, to: Place<'_>) -> Result<()> {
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
        let painter = self.state.painter.get_or_insert_with(|| {
            let (access, view_dimension) = (wgpu::StorageTextureAccess::WriteOnly, wgpu::TextureViewDimension::D2);
            let target = wgpu::BindingType::StorageTexture { access, format, view_dimension };
            Helper::new(gpu, wgpu::include_wgsl!("paint.wgsl"), target, 0)
        });
        let key = [&painter.identity, &from.identity, &image.identity].map(|identity| KeyPart(identity.id, 0, 0));
        let group = self.state.groups.find(&key, self.state.submissions, || {
            let resources =
                vec![Resource::Buffer(from.raw.clone(), 0, from.length), Resource::Image(image.view.clone())];
            Ok(Group::new(gpu, painter.pipeline.clone(), resources, Vec::new()))
        })?;
        self.state.waiting.push(group, &[], [image.raw.width().div_ceil(32), image.raw.height().div_ceil(8), 1]);
        Ok(())
    }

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
                Helper::new(gpu, wgpu::include_wgsl!("repack.wgsl"), target, IMMEDIATE_BYTES)
            });
            let parts = ends.each_ref().map(|(buffer, window)| KeyPart(buffer.identity.id, window.offset, window.size));
            let key = [KeyPart(repacker.identity.id, 0, 0), parts[0], parts[1]];
            let group = self.state.groups.find(&key, self.state.submissions, || {
                let resources = ends
                    .each_ref()
                    .map(|(buffer, window)| Resource::Buffer(buffer.raw.clone(), window.offset, window.size));
                Ok(Group::new(gpu, repacker.pipeline.clone(), resources.into(), Vec::new()))
            })?;

            let mut immediates = [count as u32; IMMEDIATE_WORDS];
            immediates[..8].copy_from_slice([ends[0].1.layout, ends[1].1.layout].as_flattened());
            let groups = (ends[1].1.size / 4).div_ceil(THREADS) as u32;
            let across = groups.min(gpu.limits.max_compute_workgroups_per_dimension);
            self.state.waiting.push(group, bytemuck::cast_slice(&immediates), [across, groups.div_ceil(across), 1]);
        }
        Ok(())
    }
}
