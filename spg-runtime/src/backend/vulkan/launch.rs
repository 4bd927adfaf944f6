//! From a recorded launch to a dispatch.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;
use spg_abi::{Address, ApiKind, Class, Sampling, rules};
use spg_spirv::rewrite::{Bound, Kind, Source};
use wgpu::BufferUsages;

use super::bind::{Group, KeyPart, Resource, Uniforms};
use super::gpu::Gpu;
use super::kernel::{Choice, Kernel};
use super::memory::{Memory, padded, plain_buffer};
use super::recording::Recording;
use crate::base::{Error, Result};
use crate::untyped::{Binding, LaunchCommand, Program, Region};

impl Recording<'_> {
    pub(super) fn launch(&mut self, launch: &LaunchCommand, data: &[u8], bindings: &[Binding]) -> Result<()> {
        let (gpu, program) = (self.gpu, &*launch.program);
        let kernel: &Kernel = program.object();
        let mut key = SmallVec::<[KeyPart; 12]>::new();
        key.push(KeyPart(kernel.identity.id, 0, 0));
        key.extend(kernel.shader.layout.bindings.iter().filter_map(|binding| match binding.source {
            Source::Slot(slot) => Some(key_part(&bindings[slot])),
            Source::Block(_) => None,
        }));

        let mut lengths = None;
        let group =
            self.state.groups.find(&key, self.state.submissions, || new_group(gpu, program, bindings, &mut lengths))?;
        let mut changed = SmallVec::<[_; 2]>::new();
        for uniforms in group.uniforms.iter_mut().filter(|uniforms| uniforms.holds != data[uniforms.data.clone()]) {
            uniforms.holds.clear();
            uniforms.holds.extend_from_slice(&data[uniforms.data.clone()]);
            changed.push((uniforms.buffer.clone(), uniforms.data.clone()));
        }
        let block = kernel.shader.layout.push_constants.map(|block| &program.interface.blocks[block]);
        let immediates = block.map_or(&[][..], |block| &data[block.offset..][..block.size]);
        self.commands.dispatch(group, immediates, launch.grid);

        changed.into_iter().try_for_each(|(buffer, range)| self.set_uniforms(&data[range], &buffer))?;
        lengths
            .map_or(Ok(()), |(buffer, lengths)| self.set_uniforms(bytemuck::cast_slice::<u32, u8>(&lengths), &buffer))
    }
}

fn key_part(binding: &Binding) -> KeyPart {
    let Some(region) = binding.region.as_deref() else {
        let Sampling { filter, address, normalized, .. } = binding.sampling;
        return KeyPart(0, address as u64, 2 * filter as u64 + u64::from(normalized));
    };
    match region.memory() {
        Memory::Buffer(buffer) => KeyPart(buffer.identity.id, region.offset as u64, region.span().len() as u64),
        Memory::Image(image) => KeyPart(image.identity.id, 0, 0),
    }
}

/// Leaves in `lengths` the buffer that must be given the true lengths, if the shader reads any.
fn new_group(
    gpu: &Gpu,
    program: &Program,
    bindings: &[Binding],
    lengths: &mut Option<(wgpu::Buffer, Vec<u32>)>,
) -> Result<Group> {
    let kernel: &Kernel = program.object();
    let layout = &kernel.shader.layout;
    let own_buffer = |length: usize, usage| {
        gpu.counters.allocations.fetch_add(1, Ordering::Relaxed);
        // Drivers may read uniforms 16 bytes at a time.
        let buffer = plain_buffer(
            gpu,
            &program.interface.name,
            length.next_multiple_of(16) as u64,
            usage | BufferUsages::COPY_DST,
        );
        (buffer.clone(), Resource::Buffer(buffer.clone(), 0, buffer.size()))
    };
    let region_at = |source: Source| match source {
        Source::Slot(slot) => bindings[slot].region.as_deref(),
        Source::Block(_) => None,
    };
    // wgpu tracks whole buffers, so views of one must all be writable if one is.
    let is_written = |region: &Region| {
        let writers = layout.bindings.iter().filter(|other| other.kind == Kind::StorageBuffer { writes: true });
        writers.filter_map(|other| region_at(other.source)).any(|other| other.memory_id() == region.memory_id())
    };

    let (mut choices, mut resources, mut uniforms) = (Vec::new(), Vec::new(), Vec::new());
    for binding in &layout.bindings {
        let made = match (binding.source, binding.kind, region_at(binding.source)) {
            (Source::Block(block), kind, _) => {
                let block = &program.interface.blocks[block];
                let usage = if kind == Kind::UniformBuffer { BufferUsages::UNIFORM } else { BufferUsages::STORAGE };
                let (buffer, resource) = own_buffer(block.size, usage);
                uniforms.push(Uniforms { buffer, data: block.offset..block.offset + block.size, holds: Vec::new() });
                Ok((Choice { bound: Bound::Buffer { writable: false }, format: None }, resource))
            }
            (Source::Slot(slot), Kind::Sampler, None) => Ok(sampler(bindings[slot].sampling)),
            (_, kind, Some(region)) => resource(gpu, kind, region, is_written(region)),
            (_, _, None) => Err(Error::invalid("expected a resource, but got none")),
        };
        let (choice, resource) = made.map_err(|error| error.context(format!("parameter `{}`", binding.name)))?;
        choices.push(choice);
        resources.push(resource);
    }
    if !layout.measured.is_empty() {
        let length = |region: &Region| match region.memory() {
            Memory::Buffer(_) => region.span().len() as u32,
            Memory::Image(_) => region.description.count() as u32,
        };
        let (buffer, resource) = own_buffer(4 * layout.measured.len(), BufferUsages::UNIFORM);
        let of_block = |at: usize| if let Resource::Buffer(_, _, size) = resources[at] { size as u32 } else { 0 };
        let measure = |&at: &usize| region_at(layout.bindings[at].source).map_or_else(|| of_block(at), length);
        *lengths = Some((buffer, layout.measured.iter().map(measure).collect()));
        resources.push(resource);
    }

    let pipeline = kernel.pipeline(gpu, &program.interface, choices)?;
    gpu.guard(|| Ok(Group::new(gpu, pipeline, &resources, uniforms)))
}

/// Checks what the driver relies on once more, since the untyped layer leaves it to its caller.
fn resource(gpu: &Gpu, kind: Kind, region: &Region, writable: bool) -> Result<(Choice, Resource)> {
    let description = &region.description;
    match (kind, region.memory()) {
        (Kind::StorageBuffer { .. }, Memory::Buffer(buffer)) => {
            let choice = Choice { bound: Bound::Buffer { writable }, format: None };
            let (offset, size) = (region.offset as u64, region.span().len() as u64);
            let (alignment, limit) =
                (gpu.limits.min_storage_buffer_offset_alignment, gpu.limits.max_storage_buffer_binding_size);
            if size == 0 {
                // A binding cannot be empty, and what follows an empty view is not the kernel's to touch.
                return Ok((
                    choice,
                    Resource::Buffer(plain_buffer(gpu, "spg empty buffer", 0, BufferUsages::STORAGE), 0, padded(0)),
                ));
            }
            if !offset.is_multiple_of(alignment.into()) {
                return Err(Error::invalid(format!(
                    "this device binds a view only from a multiple of {alignment} bytes, but it starts at byte {offset}"
                ))
                .with_help("align it, copy it, or bind the whole buffer and pass an index"));
            }
            if padded(size) > limit {
                return Err(Error::limit(format!(
                    "a {description} has {size} bytes, over this device's limit of {limit} for one binding"
                ))
                .with_help("bind a view of a part at a time"));
            }
            Ok((choice, Resource::Buffer(buffer.raw.clone(), offset, padded(size))))
        }
        (Kind::Image { backing, storage, read }, Memory::Image(image)) if backing == description.backing => {
            let mut texels = image.format.texels;
            texels.is_filterable |= gpu.device.features().contains(wgpu::Features::FLOAT32_FILTERABLE);
            let is_both =
                description.element.dtype().is_some_and(|dtype| rules::reads_normalized(ApiKind::Vulkan, dtype));
            if (read == Class::Float) != (texels.class == Class::Float) && !is_both {
                let read = if read == Class::Float { "floats" } else { "integers" };
                return Err(Error::invalid(format!(
                    "expected elements that can be read as {read}, but got a {description}"
                )));
            }
            let usage =
                if storage { wgpu::TextureUsages::STORAGE_BINDING } else { wgpu::TextureUsages::TEXTURE_BINDING };
            if !image.raw.usage().contains(usage) {
                return Err(Error::invalid(format!("the adopted texture lacks {usage:?}"))
                    .with_help("create it with that usage"));
            }
            Ok((
                Choice { bound: Bound::Image(texels), format: Some(image.format.wgpu) },
                Resource::Image(image.view.clone()),
            ))
        }
        (Kind::Image { backing, .. }, _) => {
            Err(Error::invalid(format!("expected a {backing}, but got a {description}")))
        }
        (Kind::Sampler, _) => Err(Error::invalid(format!("expected a sampler, but got a {description}"))),
        _ => Err(Error::invalid(format!("expected a storage buffer, but got a {description}"))),
    }
}

fn sampler(sampling: Sampling) -> (Choice, Resource) {
    // The shader is the same for every address mode.
    let bound = Bound::Sampler(Sampling { address: Address::Clamp, ..sampling });
    (Choice { bound, format: None }, Resource::Sampler(sampling))
}
