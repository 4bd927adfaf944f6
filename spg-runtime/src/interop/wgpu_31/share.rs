//! Devices, buffers and textures that are shared between frames.

use std::sync::Arc;

use spg_abi::{Description, Shape};

use crate::backend::vulkan::{self, Gpu, Memory};
use crate::base::backing::{self, Backing, describe};
use crate::base::{Element, Error, ErrorKind, Result, Texel, TextureSize, refuse_addresses};
use crate::interop::in_frame::refuse_overtaking;
use crate::typed::{Buffer, Device, Resource, Vulkan};
use crate::untyped::{Access, AnyResource, RawDevice, Region};

/// What a device must be opened with to be [adopted](adopt_device). Its limits need a `max_immediate_size` of at
/// least 36.
pub const REQUIRED_FEATURES: wgpu::Features = vulkan::REQUIRED;

/// [`REQUIRED_FEATURES`], and whatever else of the adapter's spg can use: narrow and wide numbers, atomics, timestamps.
pub fn features(adapter: &wgpu::Adapter) -> wgpu::Features {
    REQUIRED_FEATURES | (vulkan::OPTIONAL & adapter.features())
}

/// A device that works on yours, which must run on Vulkan and have the [`features`]. Its limits are yours.
pub fn adopt_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Device<Vulkan>> {
    Ok(Device::wrap(RawDevice::from_backend(Arc::new(vulkan::Vulkan::adopt(device, queue)?))))
}

/// The wgpu device and queue on which a device works.
pub fn device(device: &Device<Vulkan>) -> Result<(wgpu::Device, wgpu::Queue)> {
    gpu(device.raw()).map(|gpu| (gpu.device.clone(), gpu.queue.clone()))
}

/// The start of your buffer as a storage buffer of a length or a [`Shape`], without a copy.
///
/// It needs the usage `STORAGE`; `COPY_SRC` too to be read or copied, and `COPY_DST` to be filled or zeroed.
pub fn adopt_buffer<T: Element>(
    device: &Device<Vulkan>,
    buffer: &wgpu::Buffer,
    shape: impl Into<Shape>,
) -> Result<Buffer<T, Vulkan>> {
    adopt(device, describe::<T, backing::Storage>(spg_abi::ApiKind::Vulkan, shape), |gpu, description| {
        Memory::adopt_buffer(gpu, buffer, description)
    })
}

/// Your texture as one of spg's, without a copy. The type that you ask for must match its format and dimension.
///
/// `uchar4` is `Rgba8Unorm`, other integers are `Uint` and `Sint` formats, three components are held in four, and a
/// layered 1D texture is a 2D one of height 1. It needs the usage `TEXTURE_BINDING` for `.texture()`,
/// `STORAGE_BINDING` for `.surface()`, `COPY_SRC` to be read or copied, and `COPY_DST` to be filled.
pub fn adopt_texture<T: Texel, B: Backing<Size: TextureSize>>(
    device: &Device<Vulkan>,
    texture: &wgpu::Texture,
) -> Result<Resource<T, B, Vulkan>> {
    let [x, y, z] = [texture.width(), texture.height(), texture.depth_or_array_layers()].map(|side| side as usize);
    let shape = match B::KIND {
        spg_abi::Backing::Tex1D => Shape::from(x),
        spg_abi::Backing::Layered1D => [z, x].into(),
        spg_abi::Backing::Tex3D | spg_abi::Backing::Layered2D => [z, y, x].into(),
        _ => [y, x].into(),
    };
    adopt(device, describe::<T, B>(spg_abi::ApiKind::Vulkan, shape), |gpu, description| {
        Memory::adopt_texture(gpu, texture, description)
    })
}

/// The part of a wgpu buffer that holds a buffer or view. It has no size if it is empty.
///
/// Keep the resource for as long as you need the contents: one from a frame's pool is reused once it is dropped.
pub fn buffer<T: Element>(buffer: &Buffer<T, Vulkan>) -> Result<wgpu::BufferBinding<'_>> {
    region_now(buffer.raw()).map(binding)
}

/// The wgpu texture that holds a texture, in the format that [`adopt_texture`] describes.
///
/// Keep the resource for as long as you need the contents: one from a frame's pool is reused once it is dropped.
pub fn texture<T: Texel, B: Backing<Size: TextureSize>>(texture: &Resource<T, B, Vulkan>) -> Result<&wgpu::Texture> {
    region_now(texture.raw()).and_then(image)
}

pub(super) fn binding(region: &Region) -> wgpu::BufferBinding<'_> {
    let Memory::Buffer(memory) = region.memory() else { unreachable!("a storage buffer is held in a buffer") };
    let size = wgpu::BufferSize::new(region.description.bytes() as u64);
    wgpu::BufferBinding { buffer: &memory.raw, offset: region.offset as u64, size }
}

pub(super) fn image(region: &Region) -> Result<&wgpu::Texture> {
    match region.memory() {
        Memory::Image(image) => Ok(&image.raw),
        Memory::Buffer(_) => Err(Error::invalid("a view of a buffer has no texture").with_help("ask for its `buffer`")),
    }
}

fn adopt<T, B>(
    device: &Device<Vulkan>,
    description: Description,
    wrap: impl FnOnce(&Gpu, &Description) -> Result<Memory>,
) -> Result<Resource<T, B, Vulkan>> {
    refuse_addresses(description.element)?;
    device.raw().check(&description)?;
    let memory = wrap(gpu(device.raw())?, &description)?;
    Ok(Resource::wrap(AnyResource::new(device.raw(), description, Box::new(memory), None)))
}

/// A resource's region, for work that is submitted right away.
fn region_now(resource: &AnyResource) -> Result<&Region> {
    refuse_overtaking(resource, Access::Read, "wgpu_31")?;
    gpu(resource.device()).map(|_| &**resource.region())
}

pub(super) fn gpu(device: &RawDevice) -> Result<&Gpu> {
    let backend = device.backend_as::<vulkan::Vulkan>();
    backend
        .map(|backend| &backend.submitter.gpu)
        .ok_or_else(|| Error::new(ErrorKind::Unsupported, "this device does not run on wgpu"))
}
