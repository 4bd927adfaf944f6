//! From a recorded launch to a dispatch.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;
use spg_abi::{Address, ApiKind, Class, Sampling, rules};
use spg_spirv::rewrite::{Bound, Kind, Source};
use wgpu::BufferUsages;

use super::bind::{Group, KeyPart, Resource, Uniforms};
use super::gpu::Gpu;
use super::kernel::{Choice, Kernel, Variant};
use super::memory::{Memory, padded, plain_buffer};
use super::recording::{Grid, Recording};
use super::{admission, grid};
use crate::base::{Error, Result};
use crate::untyped::{Binding, LaunchCommand, Program, Region};

impl Recording<'_> {
    pub(super) fn launch(&mut self, launch: &LaunchCommand, data: &[u8], bindings: &[Binding]) -> Result<()> {
        let (gpu, program) = (self.gpu, &*launch.program);
        let kernel: &Kernel = program.object();
        let mut key = SmallVec::<[KeyPart; 12]>::new();
        let folded = grid::folded(launch)?;
        let grid = match &launch.count {
            Some(count) => self.counted_grid(count, launch.grid)?,
            None => Grid::Known(folded.unwrap_or(launch.grid)),
        };
        let true_grid = folded.map(|_| launch.grid);
        let [x, y, z] = true_grid.unwrap_or_default().map(u64::from);
        key.push(KeyPart(kernel.identity.id, x, y << 32 | z));
        for binding in &kernel.shader.layout.bindings {
            if let Source::Slot(slot) = binding.source {
                key.push(key_part(&bindings[slot]));
            }
        }

        let mut words = None;
        let group = self
            .state
            .groups
            .find(&key, self.state.submissions, || new_group(gpu, program, bindings, true_grid, &mut words))?;
        let mut changed = SmallVec::<[_; 2]>::new();
        for uniforms in group.uniforms.iter_mut().filter(|uniforms| uniforms.holds != data[uniforms.data.clone()]) {
            uniforms.holds.clear();
            uniforms.holds.extend_from_slice(&data[uniforms.data.clone()]);
            changed.push((uniforms.buffer.clone(), uniforms.data.clone()));
        }
        let block = kernel.shader.layout.push_constants.map(|block| &program.interface.blocks[block]);
        let immediates = block.map_or(&[][..], |block| &data[block.offset..][..block.size]);
        self.commands.dispatch(group, immediates, grid);

        changed.into_iter().try_for_each(|(buffer, range)| self.set_uniforms(&data[range], &buffer))?;
        words.map_or(Ok(()), |(buffer, words)| self.set_uniforms(bytemuck::cast_slice::<u32, u8>(&words), &buffer))
    }
}

#[inline]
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

/// Leaves in `words` the buffer that must be given the true lengths and grid, if the shader reads any.
fn new_group(
    gpu: &Gpu,
    program: &Program,
    bindings: &[Binding],
    true_grid: Option<[u32; 3]>,
    words: &mut Option<(wgpu::Buffer, Vec<u32>)>,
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
    let is_bound_as = |region: &Region, wanted: fn(Kind) -> bool| {
        let others = layout.bindings.iter().filter(|other| wanted(other.kind));
        others.filter_map(|other| region_at(other.source)).any(|other| other.memory_id() == region.memory_id())
    };
    // wgpu allows a launch one use of each buffer or image. So views of a buffer are all writable if one is, and an
    // image that is sampled is also sampled where it is writable but unwritten.
    let use_of = |kind: Kind, slot: usize, region: &Region| match kind {
        Kind::StorageBuffer { .. } => {
            Kind::StorageBuffer { writes: is_bound_as(region, |other| other == Kind::StorageBuffer { writes: true }) }
        }
        Kind::Image { backing, storage: true, read } => {
            let is_sampled = is_bound_as(region, |other| matches!(other, Kind::Image { storage: false, .. }));
            let is_unwritten =
                program.interface.unwritten.iter().any(|&it| Some(it) == program.slots[slot].ty.descriptor);
            Kind::Image { backing, storage: !(is_sampled && is_unwritten), read }
        }
        _ => kind,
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
            (Source::Slot(slot), kind, Some(region)) => resource(gpu, use_of(kind, slot, region), region),
            (_, _, None) => Err(Error::invalid("expected a resource, but got none")),
        };
        let (choice, resource) = made.map_err(|error| error.context(format!("parameter `{}`", binding.name)))?;
        choices.push(choice);
        resources.push(resource);
    }
    if !layout.measured.is_empty() || true_grid.is_some() {
        let length = |region: &Region| match region.memory() {
            Memory::Buffer(_) => region.span().len() as u32,
            Memory::Image(_) => region.description.count() as u32,
        };
        let of_block = |at: usize| if let Resource::Buffer(_, _, size) = resources[at] { size as u32 } else { 0 };
        let measure = |&at: &usize| region_at(layout.bindings[at].source).map_or_else(|| of_block(at), length);
        let values: Vec<u32> = layout.measured.iter().map(measure).chain(true_grid.into_iter().flatten()).collect();
        let (buffer, resource) = own_buffer(4 * values.len(), BufferUsages::UNIFORM);
        *words = Some((buffer, values));
        resources.push(resource);
    }
    resources.extend(kernel.cut_short.iter().map(|flag| Resource::Buffer(flag.lock().buffer.raw.clone(), 0, 4)));

    let pipeline = kernel.pipeline(gpu, &program.interface, Variant { choices, folds_grid: true_grid.is_some() })?;
    gpu.guard(|| Ok(Group::new(gpu, pipeline, &resources, uniforms)))
}

/// Checks what the driver relies on once more, since the untyped layer leaves it to its caller.
fn resource(gpu: &Gpu, kind: Kind, region: &Region) -> Result<(Choice, Resource)> {
    let description = &region.description;
    match (kind, region.memory()) {
        (Kind::StorageBuffer { writes: writable }, Memory::Buffer(buffer)) => {
            let choice = Choice { bound: Bound::Buffer { writable }, format: None };
            admission::check_view(region, &gpu.limits)?;
            let size = region.span().len() as u64;
            if size == 0 {
                // A binding cannot be empty, and what follows an empty view is not the kernel's to touch.
                return Ok((
                    choice,
                    Resource::Buffer(plain_buffer(gpu, "spg empty buffer", 0, BufferUsages::STORAGE), 0, padded(0)),
                ));
            }
            Ok((choice, Resource::Buffer(buffer.raw.clone(), region.offset as u64, padded(size))))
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
                Choice { bound: Bound::Image { texels, storage }, format: Some(image.format.wgpu) },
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
