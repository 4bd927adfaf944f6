//! Buffers and textures.

use std::sync::atomic::Ordering;

use ash::vk;
use spg_abi::{Backing, Description};
use wgpu::{BufferUsages, TextureUsages};

use super::format::{Format, Geometry};
use super::gpu::{Gpu, Identity, driver_error};
use crate::base::{Error, Result};

pub(super) const BUFFER_USAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

pub(super) const TEXTURE_USAGE: TextureUsages = TextureUsages::TEXTURE_BINDING
    .union(TextureUsages::STORAGE_BINDING)
    .union(TextureUsages::COPY_SRC)
    .union(TextureUsages::COPY_DST);

/// What holds one resource.
pub(crate) enum Memory {
    Buffer(Buffer),
    Image(Image),
}

pub(crate) struct Buffer {
    pub(crate) raw: wgpu::Buffer,
    /// The bytes that matter. wgpu copies and binds whole words, so up to four more may follow.
    pub(super) length: u64,
    pub(super) identity: Identity,
}

pub(crate) struct Image {
    pub(crate) raw: wgpu::Texture,
    pub(super) view: wgpu::TextureView,
    pub(super) format: Format,
    pub(super) identity: Identity,
}

impl Memory {
    /// wgpu zeroes it before its first use.
    pub(super) fn allocate(gpu: &Gpu, description: &Description) -> Result<Self> {
        let label = &format!("spg {description}");
        if description.backing == Backing::Storage {
            return gpu.guard(|| Ok(Self::Buffer(Buffer::new(gpu, label, description.bytes() as u64))));
        }
        // It could be neither filled nor read, and the software device would crash on it.
        let (bytes, limit) = (description.count() * description.stored_element_size(), gpu.limits.max_buffer_size);
        if bytes as u64 > limit {
            return Err(Error::limit(format!("its {bytes} bytes are over this device's limit of {limit}"))
                .with_help("split it"));
        }
        let (format, geometry) = (format_of(description)?, Geometry::of(description));
        gpu.guard(|| {
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: Some(label),
                size: geometry.size,
                mip_level_count: 1,
                sample_count: 1,
                dimension: geometry.dimension,
                format: format.wgpu,
                usage: TEXTURE_USAGE,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            Ok(Self::Image(Image::new(gpu, texture, format, geometry)))
        })
    }
}

pub(super) fn format_of(description: &Description) -> Result<Format> {
    let format = description.element.dtype().and_then(Format::of);
    format.ok_or_else(|| {
        Error::invalid(format!("`{}` has no texture format", description.element)).with_help("use a storage buffer")
    })
}

impl Image {
    pub(super) fn new(gpu: &Gpu, raw: wgpu::Texture, format: Format, geometry: Geometry) -> Self {
        let view = wgpu::TextureViewDescriptor {
            label: Some("spg view"),
            dimension: Some(geometry.view),
            mip_level_count: Some(1),
            ..Default::default()
        };
        Self { view: raw.create_view(&view), raw, format, identity: gpu.identity() }
    }
}

impl Buffer {
    pub(super) fn new(gpu: &Gpu, label: &str, length: u64) -> Self {
        Self { raw: plain_buffer(gpu, label, length, BUFFER_USAGE), length, identity: gpu.identity() }
    }

    /// A buffer with memory of its own, for what wgpu's allocator cannot give. The memory has the first of `kinds`
    /// that the device offers and, if there is a `handle` type, can be exported as one.
    pub(super) fn dedicated(
        gpu: &Gpu,
        label: &str,
        length: u64,
        kinds: &[vk::MemoryPropertyFlags],
        handle: Option<vk::ExternalMemoryHandleTypeFlags>,
    ) -> Result<(Self, vk::DeviceMemory, u64)> {
        let size = padded(length);
        if size > gpu.limits.max_buffer_size {
            let limit = gpu.limits.max_buffer_size;
            return Err(
                Error::limit(format!("{length} bytes are over this device's limit of {limit}")).with_help("split them")
            );
        }
        let hal = gpu.hal();
        let device = hal.raw_device();
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle.unwrap_or_default());
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage).push_next(&mut external);
        // SAFETY: every handle is of this device. The buffer and its memory are either destroyed here, unused, or
        // given to wgpu with a description that matches them.
        unsafe {
            let buffer = device.create_buffer(&info, None).map_err(driver_error)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let offered =
                hal.shared_instance().raw_instance().get_physical_device_memory_properties(hal.raw_physical_device());
            let has = |kind, at: u32| {
                needs.memory_type_bits >> at & 1 == 1 && offered.memory_types[at as usize].property_flags.contains(kind)
            };
            // Drivers list the types with the fewest other properties first.
            let found = kinds.iter().find_map(|&kind| (0..offered.memory_type_count).find(|&at| has(kind, at)));
            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle.unwrap_or_default());
            let mut owner = vk::MemoryDedicatedAllocateInfo::default().buffer(buffer);
            let mut info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            if handle.is_some() {
                info = info.push_next(&mut export).push_next(&mut owner);
            }
            let memory = found
                .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)
                .and_then(|at| device.allocate_memory(&info.memory_type_index(at), None))
                .and_then(|memory| {
                    device.bind_buffer_memory(buffer, memory, 0).inspect_err(|_| device.free_memory(memory, None))?;
                    Ok(memory)
                })
                .inspect_err(|_| device.destroy_buffer(buffer, None))
                .map_err(driver_error)?;
            gpu.counters.allocations.fetch_add(1, Ordering::Relaxed);

            let managed = wgpu::hal::vulkan::Buffer::from_raw_managed(buffer, memory, 0, needs.size);
            let descriptor =
                wgpu::BufferDescriptor { label: Some(label), size, usage: BUFFER_USAGE, mapped_at_creation: false };
            let raw =
                gpu.guard(|| Ok(gpu.device.create_buffer_from_hal::<wgpu::hal::api::Vulkan>(managed, &descriptor)))?;
            Ok((Self { raw, length, identity: gpu.identity() }, memory, needs.size))
        }
    }
}

/// The size that wgpu can copy and bind in place of `length`.
pub(super) fn padded(length: u64) -> u64 {
    length.max(1).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT)
}

pub(super) fn plain_buffer(gpu: &Gpu, label: &str, length: u64, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: padded(length),
        usage,
        mapped_at_creation: false,
    })
}
